// The visitor's text with its ambiguous words marked, and their definitions under each sentence.
import { isAmbiguous } from "../../text/analysis.js";
import { wordChoice } from "../../text/choice.js";
import { MAX_CHARACTERS, MAX_SENTENCES } from "../../text/sentences.js";
import { textAt } from "../../text/spans.js";
import { chooser, chooserList } from "../choosers.js";
import { counted, element, korean, note } from "../dom.js";
import { entryCard } from "./entries.js";
import { definition, origin } from "./sense.js";

const UNSURE_BELOW = 0.7;

// `view` is {sentences, choice, colourOf, choose}.
export function reading(view, isCut) {
  const { sentences } = view;
  if (!sentences.length) return [note("Type or paste some Korean text to begin.")];
  return [
    isCut &&
      element(
        "p",
        { class: "notice" },
        `The text is cut after ${counted(sentences.length, "sentence")}. This page reads up to ` +
          `${MAX_SENTENCES} sentences or ${MAX_CHARACTERS.toLocaleString("en")} characters. ` +
          "For more, use the command ",
        element("code", {}, "koelmo senses tag"),
        ".",
      ),
    chooserList(
      { class: "reading", "aria-label": "Sentences" },
      sentences.map((_, row) => sentenceItem(view, row)),
    ),
  ];
}

export function summary(sentences) {
  const count = sentences.flatMap(({ words }) => words.filter(isAmbiguous)).length;
  if (!count)
    return sentences.length ? "No word here has more than one entry in the dictionary." : "";
  return (
    `${counted(count, "word")} in ${counted(sentences.length, "sentence")}. ` +
    "Choose one to see its other senses."
  );
}

function sentenceItem(view, row) {
  const words = view.sentences[row].words.filter(isAmbiguous);
  return element(
    "li",
    {},
    element("p", { class: "sentence", lang: "ko" }, markedText(view, row, words)),
    words.length > 0 &&
      element(
        "ul",
        { class: "definitions" },
        words.map((word, nth) => definitionItem(view, row, word, nth)),
      ),
    // A narrow screen has no room for the card at the side, so it shows this one.
    row === view.choice?.row && element("div", { class: "inline-card" }, entryCard(view)),
  );
}

// Words overlap where a compound is followed by its parts. The first is marked, and its card leads
// to the others.
function markedText(view, row, words) {
  const sentence = view.sentences[row];
  const nodes = [];
  let start = 0;
  for (const [nth, word] of words.entries()) {
    if (word.start < start) continue;
    nodes.push(textAt(sentence, { start, end: word.start }), mark(view, row, word, nth));
    start = word.end;
  }
  return [...nodes, textAt(sentence, { start })];
}

const definitionId = (row, nth) => `definition-${row}-${nth}`;
const colour = (view, word) => word.lemma === view.choice?.lemma && view.colourOf(word);

function mark(view, row, word, nth) {
  const attributes = { class: colour(view, word), "aria-describedby": definitionId(row, nth) };
  const [spelling = ""] = word.origin?.split("/") ?? [];
  const hanja = /\p{Script=Han}/u.test(spelling) && spelling; // a loanword's source is too wide
  const choose = () => view.choose(wordChoice(row, word));
  return chooser(
    `${row} ${word.start}`,
    word === view.choice?.word,
    choose,
    attributes,
    element(
      "ruby",
      {},
      textAt(view.sentences[row], word),
      hanja && element("rt", { "aria-hidden": "true" }, hanja),
    ),
  );
}

function definitionItem(view, row, word, nth) {
  return element(
    "li",
    { id: definitionId(row, nth), class: colour(view, word) },
    element("b", {}, korean(word.lemma), " ", origin(word)),
    " ",
    element(
      "span",
      {},
      definition(word),
      word.confidence < UNSURE_BELOW && [" ", element("small", { class: "unsure" }, "unsure")],
    ),
  );
}
