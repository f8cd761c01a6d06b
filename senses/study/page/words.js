// A text whose words are buttons, on the reading page and on the server's page.
// A word has the fields that `/v1/senses` gives. Its offsets count code points.
import { element, korean } from "./dom.js";

const UNSURE_BELOW = 0.7;
const LEVELS = { 초급: "beginner", 중급: "intermediate", 고급: "advanced" };
const HANGUL = /\p{Script=Hangul}/u;

export const overlap = (a, b) => a.start < b.end && b.start < a.end;
export const levelOf = (word) => (word.entry ? (LEVELS[word.level] ?? "ungraded") : "no-entry");
export const isIdiom = (word) => word.pos === "관용구";
// The Standard dictionary seldom gives a part of speech, but a verb's lemma ends in 다.
export const conjugates = ({ lemma, pos }) =>
  pos ? /동사|형용사|관용구/.test(pos) : /.다$/.test(lemma);
export const isUnsure = (word) =>
  Boolean(word.entry) && (word.gloss_confidence ?? word.confidence) < UNSURE_BELOW;

// Of words that overlap, the longest that has an entry is shown. Its card leads to the others.
export function outermost(words) {
  const isHidden = (word) => !word.entry && words.some((one) => one.entry && overlap(one, word));
  const sorted = words.filter((word) => !isHidden(word));
  const isEnding = (word) => word.pos === "어미"; // -아서 covers all of 가서, and must not hide 가다
  sorted.sort((a, b) => a.start - b.start || isEnding(a) - isEnding(b) || b.end - a.end);
  let end = 0;
  return sorted.filter((word) => word.start >= end && (end = word.end));
}

// A word's button takes in its particles or endings, so that a finger cannot miss it.
// `choose` is called with a word and its button.
export function markedText(characters, words, choose, attributesOf = () => ({})) {
  const slice = (start, end) => characters.slice(start, end).join("");
  const nodes = [];
  let done = 0;
  outermost(words).forEach((word, at, shown) => {
    let end = word.end;
    while (end !== shown[at + 1]?.start && HANGUL.test(characters[end] ?? "")) end++;
    const formEnd = conjugates(word) ? end : word.end;
    const { class: more, ...attributes } = attributesOf(word);
    const kind = isIdiom(word) ? "idiom" : levelOf(word);
    const button = element(
      "span",
      {
        role: "button",
        tabindex: -1,
        "aria-pressed": "false",
        class: ["word", kind, isUnsure(word) && "unsure", more].filter(Boolean).join(" "),
        onclick: () => choose(word, button),
        ...attributes,
      },
      element("span", { class: "form" }, slice(word.start, formEnd)),
      slice(formEnd, end),
    );
    nodes.push(slice(done, word.start), button);
    done = end;
  });
  return [...nodes, slice(done)];
}

export const origin = (sense) => sense.origin && korean(sense.origin, { class: "origin" });

// The short English of an idiom only renders its words, and that of grammar is a romanisation.
export const hasEquivalent = (sense) => !/관용구|보조|조사|어미/.test(sense.pos);

// The dictionary lacks English for some definitions, and Korean for every idiom.
export function shortMeaning(sense) {
  if (!sense.entry) return element("i", { class: "gloss", lang: "en" }, "no entry");
  const english = hasEquivalent(sense) ? sense.english : sense.english_definition;
  return element("span", { class: "gloss", lang: english ? "en" : "ko" }, english ?? sense.gloss);
}

// A line for each word, to stand under its text.
export function wordList(words, classOf = () => null) {
  const line = (word) =>
    element(
      "li",
      { class: classOf(word) },
      element("b", {}, korean(word.lemma)),
      " ",
      origin(word),
      " ",
      shortMeaning(word),
      isUnsure(word) && element("small", { class: "doubt", lang: "en" }, " (unsure)"),
    );
  return words.length > 0 && element("ul", { class: "word-list" }, words.map(line));
}
