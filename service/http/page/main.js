// Every event calls `update`, which cancels the work under way and brings the page up to date.
import { copyRequest, showServerInfo } from "./controls.js";
import { EXAMPLES } from "./examples.js";
import { Results } from "./results.js";
import { Unavailable, call, forgetReplies } from "./server/api.js";
import { askForKey, closeKeyForm, onKeyGiven } from "./server/key-form.js";
import { watchServer } from "./server/watch.js";
import { analyse } from "./text/analysis.js";
import { choiceAfterEdit, defaultChoice } from "./text/choice.js";
import { saveDraft, savedDraft } from "./text/draft.js";
import { byId, element, say } from "./views/dom.js";

const TYPING_PAUSE_MS = 300;
const BUSY_PAUSE_MS = 1000;
const WORKING = "Working…";
const LOADING = "Loading the dictionary. The first request takes a few seconds…";

const texts = byId("texts");
const state = {
  isConnected: false,
  hasDictionary: false, // whether the server has answered for senses, so that it has loaded them
  textRead: null, // the text that needs no new analysis
  analysis: null,
  choice: null,
  isVisitorsChoice: false, // if not, the page chooses again whenever the text changes
};
const results = new Results(state, (choice) => {
  Object.assign(state, { choice, isVisitorsChoice: true });
  update();
});
let work = new AbortController();
let nextUpdate;

function stopWork() {
  work.abort();
  clearTimeout(nextUpdate);
  results.markStale();
}

async function update() {
  stopWork();
  const { signal } = (work = new AbortController());
  byId("alpha-label").hidden = byId("merge").value !== "weighted";
  try {
    say("activity", state.hasDictionary ? WORKING : LOADING);
    if (!state.isConnected) await connect(signal);
    if (state.textRead !== texts.value) await readText(signal);
    say("problem", "");
    say("activity", WORKING);
    await results.fill(signal);
  } catch (error) {
    if (!signal.aborted) report(error);
  }
  if (!signal.aborted) say("activity", "");
}

// A server that has come back may have another model or dictionary, so nothing is reused.
async function connect(signal) {
  showServerInfo(await call("info", signal));
  closeKeyForm();
  say("problem", "");
  results.forget();
  results.markStale();
  state.textRead = null;
  state.isConnected = true;
}

async function readText(signal) {
  const analysis = await analyse(texts.value, signal);
  const { sentences } = analysis;
  const kept =
    state.isVisitorsChoice && choiceAfterEdit(state.choice, state.analysis.sentences, sentences);
  const exampleWord = Object.keys(EXAMPLES).find((word) => exampleText(word) === analysis.text);
  state.choice = kept || defaultChoice(sentences, exampleWord);
  state.isVisitorsChoice = Boolean(kept);
  state.analysis = analysis;
  state.textRead = analysis.text;
  state.hasDictionary ||= sentences.length > 0;
  forgetReplies();
  results.markStale();
}

function report(error) {
  if (error instanceof Unavailable) {
    reportLost();
  } else if (error.needsKey) {
    state.isConnected = false;
    say("problem", "");
    askForKey();
  } else if (error.isBusy) {
    say("problem", "The server is busy. The page will keep trying.");
    nextUpdate = setTimeout(update, BUSY_PAUSE_MS);
  } else {
    say("problem", `The text could not be read (${error.message}).`);
  }
}

const reportLost = watchServer({
  onLost() {
    stopWork();
    state.isConnected = state.hasDictionary = false;
    say("activity", "");
    say(
      "problem",
      "The server is not answering, and may have stopped. " +
        "Your text is safe, and the page will carry on by itself when the server is back.",
    );
  },
  onBack: update,
});

const exampleText = (word) => EXAMPLES[word].join("\n");

function showExample(word) {
  texts.value = exampleText(word);
  saveDraft(texts.value);
  state.isVisitorsChoice = false;
  state.textRead = null;
  update();
}

// The text area is only read while someone types, so a syllable being composed is left alone.
texts.addEventListener("input", () => {
  saveDraft(texts.value);
  stopWork();
  nextUpdate = setTimeout(update, TYPING_PAUSE_MS);
});
for (const id of ["layer", "merge", "alpha", "route", "language"]) byId(id).onchange = update;
byId("copy").onclick = copyRequest;
onKeyGiven(update);
byId("examples").append(
  ...Object.keys(EXAMPLES).map((word) =>
    element("button", { type: "button", lang: "ko", onclick: () => showExample(word) }, word),
  ),
);

texts.value = savedDraft() ?? exampleText("은행");
update();
