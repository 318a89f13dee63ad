import { h, svg } from "../../lib/dom.js";
import { date } from "../format.js";

const MARGIN = 0.12;

/**
 * `points` are { time, value }, oldest first. `range` is drawn as a band and `threshold` as a dashed line.
 * The axis covers at least `leastSpan`, so that a trifling change looks trifling.
 */
export function trend({ name, points, text, range, threshold, leastSpan, note }) {
  const drawn = [...points.map(({ value }) => value), ...(range ?? []), threshold].filter((value) => value != null);
  const y = scale(drawn, leastSpan);
  const x = scale(points.map(({ time }) => time));
  const placed = points.map(({ time, value }) => [x(time), 100 - y(value)]);
  const [first, last] = [points[0], points.at(-1)];
  const drawing = svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" },
    range && svg("rect", { x: 0, width: 100, y: 100 - y(range[1]), height: y(range[1]) - y(range[0]) }),
    threshold != null && svg("line", { x1: 0, x2: 100, y1: 100 - y(threshold), y2: 100 - y(threshold) }),
    svg("polyline", { points: placed.join(" ") }),
  );
  const labels = points.map(({ time, value }) => `${date(time)}: ${text(value)}`);
  const dots = placed.map(([left, top], index) =>
    h("span", { "--x": `${left}%`, "--y": `${top}%`, title: labels[index] }),
  );
  return h(
    "figure.card.trend",
    h("figcaption", h("strong", name), h("span", points.length > 1 && `${text(first.value)} → `, text(last.value))),
    h("div.plot", { role: "img", "aria-label": labels.join("; ") }, drawing, dots),
    h("p.hint.ends", h("span", date(first.time)), points.length > 1 && h("span", date(last.time))),
    note && h("p.hint", note),
  );
}

/** From these values to 0-100, with room at the edges. */
function scale(values, leastSpan = 0) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const span = Math.max(high - low, leastSpan) || 1;
  return (value) => 50 + (100 * (1 - 2 * MARGIN) * (value - (low + high) / 2)) / span;
}
