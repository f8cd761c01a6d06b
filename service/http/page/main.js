import { EMBEDDINGS, asCode, call, useKey } from "./api.js";
import { EXAMPLES } from "./examples.js";
import { cosines } from "./geometry.js";
import * as views from "./views.js";

const MOST_SENTENCES = 20;
const MOST_CHARACTERS = 400;
const MOST_USES = 24;
const TYPING_PAUSE_MS = 250;

const $ = (id) => document.getElementById(id);
const wordOf = (token) => token.text.normalize("NFC");
const state = { word: "은행", request: null, results: [], embedding: null, looking: null };

// A newer request of the same kind cancels the older, so a late reply cannot overwrite the view.
function signalFor(kind) {
  state[kind]?.abort();
  state[kind] = new AbortController();
  return state[kind].signal;
}

function report(error) {
  if (error.name === "AbortError") return;
  $("error").textContent = error.message;
  if (error.status === 401) {
    $("error").textContent = $("key").value ? "That key was refused." : "";
    $("key-form").hidden = false;
    $("key").focus();
  }
}

async function start() {
  const info = await call("info");
  $("key-form").hidden = true;
  $("model").textContent = `${info.model_id} on ${info.device}.`;
  const numbered = Array.from({ length: info.layers }, (_, n) => new Option(n || "0 (no context)", n));
  $("layer").replaceChildren(new Option("default", ""), ...numbered, new Option("average"));
  await embed();
}

async function embed() {
  const signal = signalFor("embedding");
  const texts = $("texts").value.split("\n").filter((line) => line.trim());
  if (texts.length > MOST_SENTENCES || texts.some((text) => text.length > MOST_CHARACTERS)) {
    throw new Error(`This page shows ${MOST_SENTENCES} sentences of ${MOST_CHARACTERS} characters at most.`);
  }
  const [layer, merge] = [$("layer").value, $("merge").value];
  $("alpha-label").hidden = merge !== "weighted";
  const request = { texts, merge };
  if (layer) request.layer = layer === "average" ? layer : Number(layer);
  if (merge === "weighted") request.alpha = Number($("alpha").value);

  const { results } = await call(EMBEDDINGS, request, signal);
  Object.assign(state, { request, results });
  $("error").textContent = "";
  showRequest();
  $("sentences").replaceChildren(...results.map(sentenceOf));
  if (!usesOf(state.word).length) state.word = mostShared();
  choose(usesOf(state.word)[0]);
}

function sentenceOf({ tokens }, row) {
  return views.element("li", {}, ...tokens.map((token, index) => {
    const button = views.element("button", { type: "button" }, token.text);
    button.classList.toggle("opens-word", index > 0 && token.start > tokens[index - 1].end);
    button.onclick = () => choose({ row, index });
    return button;
  }));
}

function usesOf(word) {
  return state.results.flatMap(({ tokens, vectors }, row) => {
    const places = [...tokens.keys()].filter((index) => wordOf(tokens[index]) === word);
    return places.map((index, nth) => ({
      row, index, vector: vectors[index], text: state.request.texts[row],
      name: `${row + 1}${places.length > 1 ? String.fromCharCode(97 + (nth % 26)) : ""}`,
    }));
  });
}

function mostShared() {
  const words = state.results.flatMap(({ tokens }) => [...new Set(tokens.map(wordOf))]);
  const merit = (word) => words.filter((other) => other === word).length + word.length / 100;
  return words.reduce((best, word) => (merit(word) > merit(best) ? word : best), "");
}

function choose(chosen) {
  const signal = signalFor("looking");
  for (const id of ["word", "heat", "map", "substitutes", "gates"]) $(id).replaceChildren();
  if (!chosen) return $("heat").append(views.note("Type a sentence to begin."));
  const { tokens } = state.results[chosen.row];
  $("word").textContent = state.word = wordOf(tokens[chosen.index]);
  state.results.forEach((result, row) => result.tokens.forEach((token, index) => {
    const button = $("sentences").children[row].children[index];
    button.classList.toggle("same", wordOf(token) === state.word);
    button.setAttribute("aria-pressed", row === chosen.row && index === chosen.index);
  }));

  const all = usesOf(state.word);
  const uses = all.slice(0, MOST_USES);
  const matrix = cosines(uses.map((use) => use.vector));
  $("heat").append(views.heatMap(uses, matrix));
  if (all.length === 1) $("heat").append(views.note("Add another sentence with this token."));
  if (all.length > MOST_USES) $("heat").append(views.note(`The first ${MOST_USES} of ${all.length} uses.`));
  $("map").append(views.map(uses, matrix));

  fill("substitutes", async () => {
    const lines = [];
    for (const use of uses) {
      const words = await call("page/substitutes", { text: use.text, token: use.index }, signal);
      lines.push(views.substitutes(use, words));
    }
    return lines;
  });
  fill("gates", async () => {
    const layer = Math.max(Number.isInteger(state.request.layer) ? state.request.layer : 1, 1);
    const reply = await call("page/gates", { text: state.request.texts[chosen.row], layer }, signal);
    $("gates-title").textContent = `LSTM gates along sentence ${chosen.row + 1}, layer ${reply.layer}`;
    return [views.gates(tokens, reply)];
  });
}

// A model may lack heads or gates. That is said in its panel, and the rest still works.
async function fill(id, nodes) {
  try {
    $(id).replaceChildren(...await nodes());
  } catch (error) {
    if (error.name !== "AbortError") $(id).replaceChildren(views.note(error.message));
  }
}

function showRequest() {
  $("request").textContent = state.request ? asCode($("language").value, state.request) : "";
  $("copied").textContent = "";
}

async function copy() {
  getSelection().selectAllChildren($("request"));
  // The clipboard API exists only over HTTPS and on this machine.
  if (navigator.clipboard) await navigator.clipboard.writeText($("request").textContent);
  else document.execCommand("copy");
  $("copied").textContent = "Copied";
}

const refresh = () => embed().catch(report);
let typing;
function afterTyping() {
  clearTimeout(typing);
  typing = setTimeout(refresh, TYPING_PAUSE_MS);
}

// The text area is only ever read while someone types, so a syllable being composed is left alone.
$("texts").addEventListener("input", afterTyping);
for (const id of ["layer", "merge", "alpha"]) $(id).onchange = refresh;
$("language").onchange = showRequest;
$("copy").onclick = () => copy().catch(report);
$("key-form").onsubmit = (event) => {
  event.preventDefault();
  useKey($("key").value);
  start().catch(report);
};
for (const [word, sentences] of Object.entries(EXAMPLES)) {
  const button = views.element("button", { type: "button", lang: "ko" }, word);
  button.onclick = () => {
    state.word = word;
    $("texts").value = sentences.join("\n");
    refresh();
  };
  $("examples").append(button);
}
$("texts").value = EXAMPLES[state.word].join("\n");
start().catch(report);
