// The language model's guesses for each use's token.
import { textAt } from "../../text/spans.js";
import { tokensOf } from "../../text/uses.js";
import { element, percent } from "../../shared/dom.js";
import { badge } from "./similarity.js";

export function substitutes(uses, guessesPerUse, colourOf) {
  const guess = ([piece, probability]) => [
    element(
      "span",
      { class: "guess" },
      piece,
      " ",
      element("small", { class: "note" }, percent(probability)),
    ),
    " ",
  ];
  const row = (use, at) =>
    element(
      "tr",
      {},
      element(
        "th",
        { scope: "row" },
        badge(use, colourOf),
        " ",
        textAt(use.sentence, tokensOf(use)[0]),
      ),
      element("td", {}, guessesPerUse[at].flatMap(guess)),
    );
  return [element("table", { lang: "ko" }, uses.map(row))];
}
