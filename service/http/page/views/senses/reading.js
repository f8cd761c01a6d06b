// The visitor's text and the chosen word's card, made of the same parts as `koelmo read`'s page.
import { buttonsOf, moveByArrowKeys } from "../../shared/arrow-keys.js";
import { wordCard } from "../../shared/card.js";
import { counted, element, note } from "../../shared/dom.js";
import { markedText, outermost, overlap, wordList } from "../../shared/words.js";
import { isAmbiguous } from "../../text/analysis.js";
import { wordChoice } from "../../text/choice.js";
import { MAX_CHARACTERS, MAX_SENTENCES } from "../../text/sentences.js";

// `view` is {sentences, choice, colourOf, choose}.
export function reading(view, isCut) {
  const { sentences } = view;
  if (!sentences.length) return [note("Type or paste some Korean text to begin.")];
  const items = sentences.map((_, row) => sentenceItem(view, row));
  const attributes = { "aria-label": "Sentences", "aria-describedby": "arrow-keys" };
  const list = element("ol", { class: "reading", ...attributes }, items);
  moveByArrowKeys(list, items, buttonsOf);
  return [
    isCut &&
      element(
        "p",
        { class: "notice" },
        `The text is cut after ${counted(sentences.length, "sentence")}. This page reads up to ` +
          `${MAX_SENTENCES} sentences or ${MAX_CHARACTERS.toLocaleString("en")} characters. ` +
          "For more, use the command ",
        element("code", {}, "koelmo read"),
        ".",
      ),
    list,
  ];
}

export function summary(sentences) {
  if (!sentences.length) return "";
  const count = sentences.flatMap(({ words }) => outermost(words)).length;
  if (!count) return "Only Korean words are tagged, and this text has none.";
  const hasOtherLanguage = sentences.some(({ text }) => /[a-z]{2} [a-z]{2}/i.test(text));
  return (
    `${counted(count, "word")} in ${counted(sentences.length, "sentence")}. Choose any to see its ` +
    "meaning. Those with several dictionary entries are listed, and a dotted one is unsure." +
    (hasOtherLanguage ? " Only Korean words are tagged." : "")
  );
}

function sentenceItem({ sentences, choice, colourOf, choose }, row) {
  const { characters, words } = sentences[row];
  const colour = (word) => word.lemma === choice?.lemma && colourOf(word);
  const attributesOf = (word) => ({
    class: colour(word),
    "data-key": `${row} ${word.start}`,
    "aria-pressed": String(row === choice?.row && Boolean(choice.word) && overlap(word, choice)),
  });
  const onChoose = (word) => choose(wordChoice(row, word), "entries");
  return element(
    "li",
    {},
    element(
      "p",
      { class: "sentence", lang: "ko" },
      markedText(characters, words, onChoose, attributesOf),
    ),
    wordList(outermost(words).filter(isAmbiguous), colour),
  );
}

export function entryCard({ sentences, choice, choose }) {
  if (!choice) return [note("The word that you choose appears here.")];
  const { word, row } = choice;
  const onChoose = (other) => choose(wordChoice(row, other), "entries");
  return [
    ...(word
      ? wordCard(word, sentences[row].words, onChoose)
      : [
          element("h2", { class: "headword", lang: "ko" }, choice.lemma),
          note("This token is no dictionary word."),
        ]),
    element(
      "a",
      { href: "#vectors", class: "onward", "data-key": "onward" },
      "See how the model tells its uses apart",
    ),
  ];
}
