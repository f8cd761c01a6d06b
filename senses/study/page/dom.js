// Views build nodes and never markup, so a visitor's text stays text.
const SVG = "http://www.w3.org/2000/svg";

export const byId = (id) => document.getElementById(id);

// An attribute or a child that is false, null or undefined is left out.
function filled(node, attributes, children) {
  const isGiven = (value) => value !== false && value != null;
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else if (isGiven(value)) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(isGiven));
  return node;
}

export const element = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
export const shape = (tag, attributes, ...children) =>
  filled(document.createElementNS(SVG, tag), attributes, children);

export const note = (...children) => element("p", { class: "note" }, ...children);
export const korean = (text, attributes = {}) =>
  element("span", { lang: "ko", ...attributes }, text);
export const scrolling = (label, node) =>
  element(
    "div",
    { class: "scroll", tabindex: 0, role: "group", "aria-label": label, "data-key": label },
    node,
  );

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const commaSeparated = (items) =>
  items.flatMap((item, at) => (at ? [", ", item] : [item])).flat();

export function percent(share) {
  if (share < 0.005) return "<1%";
  return share >= 0.995 ? ">99%" : `${Math.round(100 * share)}%`;
}

// A live region is read aloud whenever it is written, so the same words are not written again.
export function say(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}
