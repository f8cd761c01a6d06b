// Each view builds nodes and never markup, so typed text stays text.
import { flattened } from "./geometry.js";

const SVG = "http://www.w3.org/2000/svg";

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export const element = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
const shape = (tag, attributes, ...children) =>
  filled(document.createElementNS(SVG, tag), attributes, children);
export const note = (text) => element("p", { class: "note" }, text);

function shaded(value, low, high) {
  const depth = Math.min(Math.max((value - low) / (high - low), 0), 1);
  const cell = element("td", {}, value.toFixed(2));
  cell.style.background = `hsl(217 80% ${97 - 62 * depth}%)`;
  cell.style.color = depth > 0.66 ? "white" : "black";
  return cell;
}

function table(columns, rows) {
  const top = columns.map((name) => element("th", { scope: "col" }, name));
  return element("table", {}, element("tr", {}, element("td"), ...top),
    ...rows.map(([name, cells]) => element("tr", {}, element("th", { scope: "row" }, name), ...cells)));
}

export function heatMap(uses, matrix) {
  const apart = matrix.flatMap((row, i) => row.filter((_, j) => i !== j));
  const high = apart.length ? Math.max(...apart) : 1;
  const low = Math.min(...apart, high - 0.05);
  const names = uses.map((use) => use.name);
  return table(names, matrix.map((row, i) => [names[i], row.map((x) => shaded(x, low, high))]));
}

export function map(uses, matrix) {
  const points = flattened(matrix);
  // The zoom is bounded, so that vectors which are nearly the same look it.
  const zoom = 85 / Math.max(...points.flat().map(Math.abs), 0.25);
  const spots = new Map();
  points.forEach((point, i) => {
    const place = point.map((x) => Math.round(100 + zoom * x)).join(" ");
    spots.set(place, [...(spots.get(place) ?? []), uses[i]]);
  });
  const dots = [...spots].map(([place, here]) =>
    shape("g", { transform: `translate(${place})` },
      shape("title", {}, here.map((use) => use.text).join("\n")),
      shape("circle", { r: here.length > 1 ? 14 : 10 }),
      shape("text", {}, here.length > 1 ? `×${here.length}` : here[0].name)));
  const label = `${uses.length} uses at ${spots.size} places`;
  return shape("svg", { viewBox: "0 0 200 200", role: "img", "aria-label": label }, ...dots);
}

export function substitutes(use, words) {
  const percent = (chance) => (chance < 0.005 ? "<1%" : `${Math.round(100 * chance)}%`);
  return element("p", { lang: "ko" }, element("b", {}, use.name),
    ...words.map(([word, chance]) => element("span", {}, word, " ", element("small", {}, percent(chance)))));
}

export function gates(tokens, reply) {
  const rows = [["forward", "→"], ["backward", "←"]].flatMap(([direction, arrow]) =>
    Object.entries(reply[direction]).map(([gate, values]) => {
      const [low, high] = [Math.min(...values), Math.max(...values) + 1e-6];
      return [`${arrow} ${gate}`, values.map((x) => shaded(x, low, high))];
    }));
  return table(tokens.map((token) => token.text), rows);
}
