// How similar the chosen word's uses are: a heat map, a map, and what was left out.
import { textAt, wordAround } from "../../text/spans.js";
import { tokensOf } from "../../text/uses.js";
import { commaSeparated, element, korean, note, scrolling } from "../dom.js";
import { definition, origin } from "../senses/sense.js";
import { cosines } from "./geometry.js";
import { map } from "./map.js";
import { legend, shadedCell } from "./scale.js";

export function similarity({ uses, total, leftOut }, vectors, colourOf) {
  const matrix = cosines(vectors);
  const figure = (id, content, caption) =>
    element("figure", { id }, content, element("figcaption", { class: "note" }, caption));
  return [
    element(
      "div",
      { class: "figures" },
      figure("heat", scrolling("Similarities", heatMap(uses, matrix, colourOf)), [
        legend("0 or less: unrelated", "1: identical"),
        "The cosine similarity of each pair.",
      ]),
      figure(
        "map",
        map(uses, matrix, colourOf),
        "Similar uses lie close together. A dot that had to move aside has a line to its place.",
      ),
    ),
    senseKey(uses, colourOf),
    total === 1 && note("Add another sentence with this word to compare the two."),
    total > uses.length && note(`${uses.length} of the ${total} uses are shown.`),
    longerTokens(uses),
    leftOutNote(leftOut),
  ];
}

export const badge = (use, colourOf) =>
  element(
    "span",
    { class: `badge ${colourOf(use.word)}${use.isChosen ? " chosen" : ""}` },
    use.name,
  );

function heatMap(uses, matrix, colourOf) {
  const heading = (use, scope) =>
    element("th", { scope, title: use.sentence.text }, badge(use, colourOf));
  return element(
    "table",
    {},
    element(
      "tr",
      {},
      element("td"),
      uses.map((use) => heading(use, "col")),
    ),
    matrix.map((row, at) =>
      element(
        "tr",
        {},
        heading(uses[at], "row"),
        row.map((x) => shadedCell(x, x.toFixed(2))),
      ),
    ),
  );
}

function senseKey(uses, colourOf) {
  const tagged = uses.filter((use) => use.word);
  const untagged = uses.filter((use) => !use.word);
  const badges = (some) => some.flatMap((use) => [badge(use, colourOf), " "]);
  const items = [...new Set(tagged.map((use) => use.word.entry))].map((entry) => {
    const some = tagged.filter((use) => use.word.entry === entry);
    return element("li", {}, badges(some), origin(some[0].word), " ", definition(some[0].word));
  });
  return (
    items.length > 0 &&
    element(
      "ul",
      { class: "sense-key" },
      items,
      untagged.length > 0 &&
        element("li", {}, badges(untagged), "Found with no sense of its own, as in a longer word."),
    )
  );
}

function longerTokens(uses) {
  const named = uses.flatMap((use) => {
    const [start, end] = [tokensOf(use)[0].start, tokensOf(use).at(-1).end];
    const isLonger = start < use.start || end > use.end;
    return isLonger ? [[korean(textAt(use.sentence, { start, end })), ` in ${use.name}`]] : [];
  });
  return (
    named.length > 0 &&
    element(
      "p",
      { class: "note", id: "longer-tokens" },
      "Where the word sits in a longer token, that token's vector is used: ",
      commaSeparated(named),
      ".",
    )
  );
}

function leftOutNote(leftOut) {
  const places = new Map(
    leftOut.map((span) => {
      const word = wordAround(span.sentence, span);
      return [`${span.row} ${word}`, [korean(word), ` in sentence ${span.row + 1}`]];
    }),
  );
  return (
    places.size > 0 &&
    element(
      "p",
      { class: "notice", id: "left-out" },
      "Left out, because the letters belong to another word or token there: ",
      commaSeparated([...places.values()]),
      ".",
    )
  );
}
