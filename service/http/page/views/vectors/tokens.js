// Each sentence as the model's tokens.
import { tokenChoice } from "../../text/choice.js";
import { overlap, textAt } from "../../text/spans.js";
import { buttonsOf, moveByArrowKeys } from "../../shared/arrow-keys.js";
import { element } from "../../shared/dom.js";

export function tokenList({ sentences, choice, colourOf, choose }) {
  if (!choice) return [];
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
        const attributes = {
          type: "button",
          tabindex: -1,
          class: classes.filter(Boolean).join(" "),
          "data-key": `${row} ${index}`,
          "aria-pressed": String(row === choice.row && overlap(token, choice)),
          onclick(event) {
            event.currentTarget.focus(); // Safari does not focus a button that is clicked
            choose(own, "similarity");
          },
        };
        return element("button", attributes, textAt(sentence, token));
      }),
    );
  const items = sentences.map(item);
  const attributes = { lang: "ko", "data-key": "list", "aria-describedby": "arrow-keys" };
  const list = element("ol", { class: "tokens", ...attributes }, items);
  moveByArrowKeys(list, items, buttonsOf);
  return [list];
}

// Scrolls the list alone. `scrollIntoView` would scroll the page too.
export function revealChosenToken(panel) {
  const [list, token] = [panel.querySelector("ol"), panel.querySelector("[aria-pressed=true]")];
  if (!token) return;
  const top = token.getBoundingClientRect().top - list.getBoundingClientRect().top;
  if (top + token.offsetHeight < 0 || top > list.clientHeight)
    list.scrollTop += top - list.clientHeight / 2;
}
