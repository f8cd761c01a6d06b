// The LSTM's gates along one sentence, named by what they do.
import { overlap, textAt } from "../../text/spans.js";
import { element, note, scrolling } from "../../shared/dom.js";
import { legend, shadedCell } from "./scale.js";

const DIRECTIONS = { forward: "Reading left to right", backward: "Reading right to left" };
const GATES = {
  forget: "Keeps its memory",
  input: "Takes in this token",
  output: "Passes memory on",
};

export function gates(sentence, choice, reply) {
  const { tokens } = sentence;
  const heading = (token) =>
    element(
      "th",
      { scope: "col", lang: "ko", class: overlap(token, choice) && "chosen" },
      textAt(sentence, token),
    );
  const gateRow =
    (direction) =>
    ([gate, label]) =>
      element(
        "tr",
        {},
        element(
          "th",
          { scope: "row" },
          label,
          " ",
          element("small", { class: "note" }, `${gate} gate`),
        ),
        reply[direction][gate].map((share) => shadedCell(share, `${Math.round(100 * share)}%`)),
      );
  const table = element(
    "table",
    {},
    element("thead", {}, element("tr", {}, element("td"), tokens.map(heading))),
    Object.entries(DIRECTIONS).map(([direction, label]) =>
      element(
        "tbody",
        {},
        element(
          "tr",
          {},
          element(
            "th",
            { scope: "rowgroup", colspan: tokens.length + 1 },
            element("span", {}, label),
          ),
        ),
        Object.entries(GATES).map(gateRow(direction)),
      ),
    ),
  );
  return [
    scrolling("Gates", table),
    legend("0%: shut", "100%: fully open"),
    note(
      `Sentence ${choice.row + 1}, layer ${reply.layer}. Each figure is a mean over the memory's cells.`,
    ),
  ];
}
