// Every event calls `update`, which cancels the work under way and brings the page up to date.
import { copyRequest, explainControls, showServerInfo } from "./controls.js";
import { EXAMPLES } from "./examples.js";
import { Results } from "./results.js";
import { Unavailable, call, forgetReplies } from "./server/api.js";
import { askForKey, closeKeyForm, onKeyGiven } from "./server/key-form.js";
import { watchServer } from "./server/watch.js";
import { closesSheet, openSheet } from "./shared/card.js";
import { analyse } from "./text/analysis.js";
import { choiceAfterEdit, defaultChoice } from "./text/choice.js";
import { save, saved } from "./text/draft.js";
import { byId, element, say } from "./shared/dom.js";

const TYPING_PAUSE_MS = 300;
const BUSY_PAUSE_MS = 1000;
const WORKING = "Working…";
const LOADING = "Loading the dictionary. The first request takes a few seconds…";

const texts = byId("texts");
const chosenWord = () => byId("reading").querySelector("[aria-pressed=true]");
const revealHeatMap = () => byId("heat")?.scrollIntoView({ block: "nearest" });
// On a narrow screen, the panel that a choice changes would be out of sight.
const REVEAL = {
  entries: () => openSheet(byId("card"), chosenWord()),
  similarity: () => matchMedia("(max-width: 55.99rem)").matches && revealHeatMap(),
};
const setAside = saved("set-aside") ?? []; // the visitor's own texts that examples have replaced
const state = {
  isConnected: false,
  hasDictionary: false, // whether the server has answered for senses, so that it has loaded them
  textRead: null, // the text that needs no new analysis
  analysis: null,
  choice: null,
  isVisitorsChoice: false, // if not, the page chooses again whenever the text changes
};
const results = new Results(state, (choice, shownIn) => {
  Object.assign(state, { choice, isVisitorsChoice: true });
  update((panel) => panel === shownIn && REVEAL[panel]());
});
let work = new AbortController();
let nextUpdate;

function stopWork() {
  work.abort();
  clearTimeout(nextUpdate);
  results.markStale();
  say("copied", "");
}

// `onFilled` is called with the id of each panel, once it is up to date.
async function update(onFilled = () => {}) {
  stopWork();
  const { signal } = (work = new AbortController());
  byId("retry").hidden = true;
  try {
    say("activity", state.hasDictionary ? WORKING : LOADING);
    if (!state.isConnected) await connect(signal);
    if (state.textRead !== texts.value) await readText(signal);
    say("problem", "");
    say("activity", WORKING);
    explainControls(state.choice);
    await results.fill(signal, onFilled);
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
    byId("retry").hidden = false;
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

const isOwnText = (text) => text.trim() && !Object.keys(EXAMPLES).map(exampleText).includes(text);

function showExample(word) {
  if (isOwnText(texts.value)) setAside.push(texts.value);
  showText(exampleText(word));
}

// A text that was typed since then takes its turn, so that none is lost.
function showOwnText() {
  if (isOwnText(texts.value)) setAside.unshift(texts.value);
  showText(setAside.pop());
  texts.focus();
}

function showText(text) {
  texts.value = text;
  save("text", text);
  save("set-aside", setAside);
  byId("own-text").hidden = !setAside.length;
  state.isVisitorsChoice = false;
  state.textRead = null;
  update();
}

// The text area is only read while someone types, so a syllable being composed is left alone.
texts.addEventListener("input", () => {
  save("text", texts.value);
  stopWork();
  nextUpdate = setTimeout(update, TYPING_PAUSE_MS);
});
for (const id of ["layer", "merge", "alpha", "route", "language"]) byId(id).onchange = () => update();
byId("copy").onclick = () => copyRequest(update);
byId("retry").onclick = () => update();
byId("own-text").onclick = showOwnText;
byId("entries").onclick = (event) => {
  if (!event.target.matches(".onward")) return;
  event.preventDefault();
  byId("card").classList.remove("open");
  byId("vectors").focus({ preventScroll: true });
  byId("vectors").scrollIntoView();
  revealHeatMap();
};
closesSheet(byId("card"), byId("close"), chosenWord);
texts.onfocus = () => byId("card").classList.remove("open");
onKeyGiven(update);
byId("examples").append(
  ...Object.keys(EXAMPLES).map((word) =>
    element("button", { type: "button", lang: "ko", onclick: () => showExample(word) }, word),
  ),
);

showText(saved("text") ?? exampleText("은행"));
