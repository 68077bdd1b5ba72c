// A drawing of a value's node between what it reads and what reads it, with the types on the edges.

import { svg } from "#dom";
import { head, tail } from "#format";
import { sourceOf } from "#model";
import { asNumber, plain } from "#shapes";
import { visit } from "#state";

const [BOX_WIDTH, BOX_HEIGHT, GAP, BEND, PITCH] = [164, 40, 292, 40, 50];
const [MIDDLE, LAST] = [BOX_WIDTH + GAP, 2 * (BOX_WIDTH + GAP)];

/** The characters that fit a box and an edge, and the boxes on a side that are drawn until all are asked for. */
const [BOX_LENGTH, EDGE_LENGTH, MAX_BOXES] = [22, 37, 6];

/**
 * @typedef {object} Box
 * @property {string} title
 * @property {string} name
 * @property {string} kind
 * @property {() => void} [act]
 * @property {Value} [edge] The value that passes between it and the middle.
 */

/**
 * @param {Value} value
 * @returns {Box}
 */
const producer = (value) => ({
  title: sourceOf(value),
  name: value.node?.name ?? value.path,
  kind: value.role,
  act: () => visit(value),
  edge: value,
});

/**
 * @param {Value} value
 * @returns {Box[]}
 */
function consumers(value) {
  const readers = value.readers.map(({ operator, name, results }) => ({
    title: operator,
    name,
    kind: "computed",
    act: () => visit(results[0]),
    edge: value,
  }));
  const end = {
    title: value.isOutput ? "output" : "no reader",
    name: value.path,
    act: () => visit(value),
    edge: value,
  };
  if (value.isOutput) return [{ ...end, kind: "output" }, ...readers];
  return readers.length > 0 ? readers : [{ ...end, kind: "constant" }];
}

/**
 * @param {Box} box
 * @param {number} x
 * @param {number} y That of its centre.
 */
function drawBox({ title, name, kind, act }, x, y) {
  const group = svg(
    "g",
    { class: `box ${kind}`, transform: `translate(${x} ${y})`, tabindex: act && 0, role: act && "button" },
    svg("title", {}, `${title} ${name}`),
    svg("rect", { y: -BOX_HEIGHT / 2, width: BOX_WIDTH, height: BOX_HEIGHT, rx: 8 }),
    svg("text", { class: "title", x: 11, y: -3 }, tail(title, BOX_LENGTH - 2)),
    svg("text", { x: 11, y: 12 }, tail(name, BOX_LENGTH)),
  );
  if (act) {
    group.addEventListener("click", act);
    group.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      act();
    });
  }
  return group;
}

/**
 * An edge is level beside its outer box, where its labels go, and bends to meet the middle one.
 * @param {Value} value
 * @param {{isLeft: boolean, isChosen: boolean, y: number, centre: number}} place
 */
function drawEdge(value, { isLeft, isChosen, y, centre }) {
  const [outer, inner] = isLeft ? [BOX_WIDTH, MIDDLE] : [LAST, MIDDLE + BOX_WIDTH];
  const corner = inner + (isLeft ? -BEND : BEND);
  const [half, label] = [(corner + inner) / 2, (outer + corner) / 2];
  const [formula, numbers] = [plain(value.type), plain(value.type, asNumber)];
  return svg(
    "g",
    { class: isChosen ? "edge chosen" : "edge" },
    svg("title", {}, `${value.path}: ${formula}`),
    svg("path", { d: `M${outer},${y}H${corner}C${half},${y} ${half},${centre} ${inner},${centre}` }),
    svg("path", { class: "arrow", d: `M${isLeft ? inner : outer},${isLeft ? centre : y}l-7,-3.5v7z` }),
    svg("text", { x: label, y: y - 6 }, head(formula, EDGE_LENGTH)),
    numbers !== formula && svg("text", { class: "numbers", x: label, y: y + 14 }, head(numbers, EDGE_LENGTH)),
  );
}

/**
 * @param {Value} value
 * @param {(() => void) | undefined} expand What to do when more boxes are asked for. Without it, all are drawn.
 */
export function neighbourhood(value, expand) {
  const siblings = value.node?.results.filter((result) => result !== value) ?? [];
  const sides = [value.node?.operands.map(producer) ?? [], [value, ...siblings].flatMap(consumers)].map((boxes) => {
    if (!expand || boxes.length <= MAX_BOXES) return boxes;
    const rest = { title: `${boxes.length - MAX_BOXES + 1} more`, name: "show all", kind: "constant", act: expand };
    return [...boxes.slice(0, MAX_BOXES - 1), rest];
  });
  const height = PITCH * Math.max(sides[0].length, sides[1].length);
  // A long side would push the middle out of sight.
  const centre = Math.min(height, PITCH * MAX_BOXES) / 2;
  const parts = sides.flatMap((boxes, side) =>
    boxes.flatMap((/** @type {Box} */ box, row) => {
      const y = Math.max(centre - (PITCH * boxes.length) / 2, 0) + PITCH * (row + 0.5);
      const edge = box.edge && drawEdge(box.edge, { isLeft: side === 0, isChosen: box.edge === value, y, centre });
      return [edge, drawBox(box, side * LAST, y)];
    }),
  );
  const middle = drawBox({ ...producer(value), kind: "chosen", act: undefined }, MIDDLE, centre);
  const attributes = {
    viewBox: `-2 0 ${LAST + BOX_WIDTH + 4} ${height}`,
    role: "group",
    "aria-label": "Neighbourhood",
  };
  return svg("svg", { class: "neighbourhood", ...attributes }, parts, middle);
}
