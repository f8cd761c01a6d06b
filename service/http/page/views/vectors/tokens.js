// Each sentence as the model's tokens.
import { tokenChoice } from "../../text/choice.js";
import { overlap, textAt } from "../../text/spans.js";
import { chooser, chooserList } from "../choosers.js";
import { element } from "../dom.js";

export function tokenList({ sentences, choice, colourOf, choose }) {
  const item = (sentence, row) =>
    element(
      "li",
      {},
      sentence.tokens.map((token, index) => {
        const own = tokenChoice(sentences, row, token);
        const classes = [
          index > 0 && token.start > sentence.tokens[index - 1].end && "opens-word",
          own.lemma === choice.lemma && colourOf(own.word),
        ];
        return chooser(
          `${row} ${index}`,
          row === choice.row && overlap(token, choice),
          () => choose(own),
          { class: classes.filter(Boolean).join(" ") },
          textAt(sentence, token),
        );
      }),
    );
  const attributes = { class: "tokens", lang: "ko", "data-key": "list" };
  return choice ? [chooserList(attributes, sentences.map(item))] : [];
}

// Scrolls the list alone. `scrollIntoView` would scroll the page too.
export function revealChosenToken(panel) {
  const [list, token] = [panel.querySelector("ol"), panel.querySelector("[aria-pressed=true]")];
  if (!token) return;
  const top = token.getBoundingClientRect().top - list.getBoundingClientRect().top;
  if (top + token.offsetHeight < 0 || top > list.clientHeight)
    list.scrollTop += top - list.clientHeight / 2;
}
