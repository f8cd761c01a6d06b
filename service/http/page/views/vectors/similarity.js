// How similar the chosen word's uses are: a heat map, a map, and what was left out.
import { wordAround } from "../../text/spans.js";
import { commaSeparated, element, korean, note, scrolling } from "../../shared/dom.js";
import { origin, shortMeaning } from "../../shared/words.js";
import { cosines } from "./geometry.js";
import { map } from "./map.js";
import { legend, shadedCell } from "./scale.js";

export function similarity({ uses, total, leftOut }, vectors, isFromTable, colourOf) {
  const matrix = cosines(vectors);
  const figure = (id, content, caption) =>
    element("figure", { id }, content, element("figcaption", { class: "note" }, caption));
  return [
    element(
      "div",
      { class: "figures" },
      figure("heat", scrolling("Similarities", heatMap(uses, matrix, colourOf)), [
        legend("0 or less: unrelated", "1: identical"),
        `The cosine similarity of each pair of ${isFromTable ? "the sense table's" : "the model's"} vectors.`,
      ]),
      figure(
        "map",
        map(uses, matrix, colourOf),
        "Similar uses lie close together. A dot that had to move aside has a line to its place.",
      ),
    ),
    note("A number is a use's sentence, a colour is its dictionary entry, and a ring marks your choice."),
    senseKey(uses, colourOf),
    total === 1 && note("Add another sentence with this word to compare the two."),
    total > uses.length && note(`${uses.length} of the ${total} uses are shown.`),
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
  const items = [...new Set(uses.map((use) => use.word?.entry))].map((entry) => {
    const some = uses.filter((use) => use.word?.entry === entry);
    const badges = some.flatMap((use) => [badge(use, colourOf), " "]);
    const word = some[0].word ?? {};
    return element("li", {}, badges, origin(word), " ", shortMeaning(word));
  });
  return element("ul", { class: "sense-key" }, items);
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
