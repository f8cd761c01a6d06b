// Lists of sentences whose words are buttons. A list is one tab stop, and arrow keys move inside
// it (a roving tabindex), so that a long text is not hundreds of presses of Tab.
import { element } from "./dom.js";

export function chooser(key, isChosen, onChoose, attributes, ...children) {
  const onclick = (event) => {
    event.currentTarget.focus(); // Safari does not focus a button that is clicked
    onChoose();
  };
  const own = { type: "button", "data-key": key, "aria-pressed": String(isChosen), onclick };
  return element("button", { ...own, ...attributes }, ...children);
}

export function chooserList(attributes, items) {
  const list = element("ol", { ...attributes, "aria-describedby": "arrow-keys" }, items);
  const rows = items
    .map((item) => [...item.querySelectorAll("[aria-pressed]")])
    .filter((row) => row.length);
  const buttons = rows.flat();
  const makeTabStop = (stop) =>
    buttons.forEach((button) => (button.tabIndex = button === stop ? 0 : -1));
  makeTabStop(list.querySelector("[aria-pressed=true]") ?? buttons[0]);

  list.addEventListener("focusin", ({ target }) => buttons.includes(target) && makeTabStop(target));
  list.addEventListener("keydown", (event) => {
    const at = buttons.indexOf(event.target);
    if (at < 0 || event.altKey || event.ctrlKey || event.metaKey) return;
    const row = rows.findIndex((some) => some.includes(event.target));
    const targets = {
      ArrowLeft: buttons[at - 1],
      ArrowRight: buttons[at + 1],
      ArrowUp: rows[row - 1]?.[0],
      ArrowDown: rows[row + 1]?.[0],
      Home: buttons[0],
      End: buttons.at(-1),
    };
    if (!(event.key in targets)) return;
    event.preventDefault();
    targets[event.key]?.focus();
  });
  return list;
}
