// One fixed colour scale from 0 to 1, so that a shade means the same number in every table.
import { element } from "../../shared/dom.js";

const STOPS = [
  [255, 255, 240],
  [226, 243, 205],
  [158, 216, 193],
  [74, 170, 200],
  [34, 94, 168],
  [12, 32, 96],
];
const WHITE_TEXT_FROM = 0.715; // where white has more contrast than black

function colour(value) {
  const place = Math.min(Math.max(value, 0), 1) * (STOPS.length - 1);
  const low = Math.min(Math.floor(place), STOPS.length - 2);
  const mixed = STOPS[low].map((x, channel) => x + (place - low) * (STOPS[low + 1][channel] - x));
  return `rgb(${mixed.map(Math.round).join(" ")})`;
}

export function shadedCell(value, text) {
  const cell = element("td", {}, text);
  cell.style.background = colour(value);
  cell.style.color = value >= WHITE_TEXT_FROM ? "white" : "black";
  return cell;
}

export function legend(low, high) {
  const ramp = element("span", { class: "ramp" });
  ramp.style.background = `linear-gradient(to right, ${STOPS.map((stop) => `rgb(${stop.join(" ")})`)})`;
  return element(
    "p",
    { class: "legend note" },
    ramp,
    element("span", {}, low),
    element("span", {}, high),
  );
}
