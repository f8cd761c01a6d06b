// The uses' vectors on their first two principal components.
import { counted, shape } from "../../shared/dom.js";
import { flattened } from "./geometry.js";

const SIZE = 240;
const RADIUS = 11;
const GAP = 3;
const MARGIN = 30;

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

export function map(uses, cosines, colourOf) {
  const flat = flattened(cosines);
  // The zoom is bounded, so that vectors which are nearly the same stay close together.
  const zoom = (SIZE / 2 - MARGIN) / Math.max(...flat.flat().map(Math.abs), 0.25);
  const points = flat.map((point) => point.map((x) => SIZE / 2 + zoom * x));
  const places = dotPlaces(points);

  const leaders = points
    .filter((point, at) => point !== places[at])
    .map((point) => {
      const [[x1, y1], [x2, y2]] = [point, places[points.indexOf(point)]];
      return shape(
        "g",
        { class: "leader" },
        shape("line", { x1, y1, x2, y2 }),
        shape("circle", { cx: x1, cy: y1, r: 2 }),
      );
    });
  const dots = uses.map((use, at) =>
    shape(
      "g",
      {
        class: `dot ${colourOf(use.word)}${use.isChosen ? " chosen" : ""}`,
        transform: `translate(${places[at]})`,
      },
      shape("title", {}, use.sentence.text),
      shape("circle", { r: RADIUS }),
      shape("text", {}, use.name),
    ),
  );
  const label = `A map of ${counted(uses.length, "use")}. The table of similarities has the same figures.`;
  return shape(
    "svg",
    { viewBox: `0 0 ${SIZE} ${SIZE}`, role: "img", "aria-label": label },
    leaders,
    dots,
  );
}

// A dot sits on its point if there is room. If not, it takes the nearest place that hides neither
// another dot nor a point, and a leader line joins it to its own point.
function dotPlaces(points) {
  const hasRoom = (point) =>
    points.every((other) => other === point || distance(point, other) >= 2 * RADIUS + GAP);
  const taken = points.filter(hasRoom);
  const grid = [];
  for (let x = RADIUS + GAP; x < SIZE - RADIUS - GAP; x += 2) {
    for (let y = RADIUS + GAP; y < SIZE - RADIUS - GAP; y += 2) grid.push([x, y]);
  }
  const isClearOf = (others, clearance) => (place) =>
    others.every((other) => distance(place, other) >= clearance);
  let free = grid.filter(isClearOf(points, 2 * RADIUS + GAP));
  return points.map((point) => {
    if (taken.includes(point)) return point;
    const place = free.reduce(
      (a, b) => (distance(b, point) < distance(a, point) ? b : a),
      free[0] ?? point,
    );
    free = free.filter(isClearOf([place], 2 * RADIUS + GAP));
    return place;
  });
}
