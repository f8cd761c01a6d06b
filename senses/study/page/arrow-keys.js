// Makes a text of buttons one tab stop, inside which the arrow keys move (a roving tabindex).

// `buttonsIn` gives the buttons of one of the `rows`, and may make them only when it is asked.
export function moveByArrowKeys(container, rows, buttonsIn) {
  const firstFilled = (from, step) => {
    for (let at = from; rows[at]; at += step) {
      const buttons = buttonsIn(rows[at]);
      if (buttons.length) return buttons;
    }
    return [];
  };
  let stop = container.querySelector("[aria-pressed=true]") ?? firstFilled(0, 1)[0];
  if (stop) stop.tabIndex = 0;

  container.addEventListener("focusin", ({ target }) => {
    if (!target.matches("[aria-pressed]")) return;
    stop.tabIndex = -1;
    (stop = target).tabIndex = 0;
  });
  container.addEventListener("keydown", (event) => {
    if (event.target !== stop || event.altKey || event.ctrlKey || event.metaKey) return;
    const row = rows.findIndex((one) => one.contains(stop));
    const buttons = buttonsIn(rows[row]);
    const at = buttons.indexOf(stop);
    const action = {
      ArrowLeft: () => (buttons[at - 1] ?? firstFilled(row - 1, -1).at(-1))?.focus(),
      ArrowRight: () => (buttons[at + 1] ?? firstFilled(row + 1, 1)[0])?.focus(),
      ArrowUp: () => firstFilled(row - 1, -1)[0]?.focus(),
      ArrowDown: () => firstFilled(row + 1, 1)[0]?.focus(),
      Home: () => firstFilled(0, 1)[0].focus(),
      End: () => firstFilled(rows.length - 1, -1).at(-1).focus(),
      Enter: () => stop.click(),
      " ": () => stop.click(),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });
}

export const buttonsOf = (row) => [...row.querySelectorAll("[aria-pressed]")];
