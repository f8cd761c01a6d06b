// The card of the chosen word: each of its dictionary entries, with its probability here.
import { wordChoice } from "../../text/choice.js";
import { overlap, textAt } from "../../text/spans.js";
import { element, korean, note, percent } from "../dom.js";
import { definition, origin } from "./sense.js";

const ENTRY_PAGE = "https://krdict.korean.go.kr/dicSearch/SearchView?ParaWordNo=";
const SHOWN_FROM = 0.05; // the probability that no entry fits

export function entryCard(view) {
  const { sentences, choice } = view;
  if (!choice) return [note("The senses of the word that you choose appear here.")];
  const { word, row } = choice;
  const sentence = sentences[row];
  return [
    element(
      "h2",
      { class: "headword" },
      korean(choice.lemma),
      " ",
      element("small", {}, `in sentence ${row + 1}`),
    ),
    element(
      "p",
      { class: "context", lang: "ko" },
      textAt(sentence, { start: 0, end: choice.start }),
      element("mark", { class: view.colourOf(word) }, textAt(sentence, choice)),
      textAt(sentence, { start: choice.end }),
    ),
    word
      ? candidates(view, word)
      : note("The dictionary has no noun, verb or adjective for this token."),
    word && overlappingWords(view),
    element(
      "a",
      { href: "#vectors", class: "onward", "data-key": "onward" },
      "See how the model tells its uses apart",
    ),
  ];
}

function candidates(view, word) {
  const rest = 1 - word.candidates.reduce((sum, { probability }) => sum + probability, 0);
  const none = { entry: null, origin: null, probability: rest };
  let senses = word.candidates;
  if (!word.entry) senses = [none, ...senses];
  else if (rest >= SHOWN_FROM) senses = [...senses, none];
  return element(
    "ol",
    { class: "candidates" },
    senses.map((sense) => candidate(view, word, sense)),
  );
}

function candidate(view, word, sense) {
  const isBest = sense.entry === word.entry;
  const bar = element("span", { class: "bar" });
  bar.style.setProperty("--share", sense.probability);
  return element(
    "li",
    { class: view.colourOf(sense), "aria-current": isBest && "true" },
    element("span", { class: "probability" }, percent(sense.probability), bar),
    element("span", {}, origin(sense), " ", definition(sense), " ", entryLink(sense)),
  );
}

// An entry of the operator's own glossary has no page, and its id is not a number.
function entryLink({ entry }) {
  if (!/^\d+$/.test(entry)) return null;
  const attributes = {
    href: ENTRY_PAGE + entry,
    target: "_blank",
    rel: "noreferrer",
    "data-key": entry,
  };
  return element("a", { ...attributes, class: "note" }, `entry ${entry}`);
}

function overlappingWords({ sentences, choice, choose }) {
  const words = sentences[choice.row].words.filter(
    (word) => word !== choice.word && overlap(word, choice),
  );
  const button = (word, nth) =>
    element(
      "button",
      {
        type: "button",
        lang: "ko",
        "data-key": `related ${nth}`,
        onclick: () => choose(wordChoice(choice.row, word)),
      },
      word.lemma,
    );
  return (
    words.length > 0 &&
    element(
      "p",
      { class: "row" },
      element("span", { class: "note" }, "Also in this word"),
      words.map(button),
    )
  );
}
