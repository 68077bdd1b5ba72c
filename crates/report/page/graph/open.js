// Which boxes are open, and going to a thing in the graph.

import { Choice } from "#choices";
import {
  contentOf,
  diagram,
  homeOf,
  isBox,
  isPort,
  lineage,
  nodesIn,
  opensWith,
  standIn,
  thingOf,
} from "#graph/figures";
import { opening } from "#graph/opening";
import { chosen, showsArithmetic, view } from "#state";

/**
 * The open boxes. A series is open if one of its members is, and shows that one.
 * @typedef {Set<Figure>} OpenBoxes
 */

export const current = () => diagram(showsArithmetic.value);

/** @param {OpenBoxes} boxes */
const spelled = (boxes) =>
  [...boxes]
    .map(({ place }) => place)
    .sort((a, b) => a - b)
    .join(".");

/** @type {Choice<OpenBoxes>} */
export const open = new Choice(
  (parameters) => {
    const [of, places] = [diagram(parameters.has("arithmetic")), parameters.get("open")];
    return places === null
      ? opening(of)
      : new Set(places.match(/\d+/g)?.flatMap((place) => of.boxes[Number(place)] ?? []));
  },
  (boxes) => (boxes === opening(current()) ? [] : [["open", spelled(boxes)]]),
);

/** Counts the reader's wishes to see what is chosen, also where that has not changed. */
export const visits = new Choice(
  () => 0,
  () => [],
);

/**
 * The box whose items show in a figure, if it is open.
 * @param {Figure} figure
 */
export function shownIn(figure) {
  if (figure.kind === "series") return figure.items.find((member) => open.value.has(member));
  return open.value.has(figure) || !figure.parent ? figure : undefined;
}

/**
 * @param {OpenBoxes} boxes
 * @param {Figure} box
 */
function add(boxes, box) {
  if (box.parent?.kind === "series") for (const member of box.parent.items) boxes.delete(member);
  if (box.kind !== "series" && box.parent) boxes.add(box);
}

/**
 * Opens the boxes around a figure. A member of a series shows only when it is open itself.
 * @param {Figure} figure
 */
function uncover(figure) {
  const around = lineage(figure).filter((box) => box !== figure || box.parent?.kind === "series");
  const closed = around.filter((box) => box.kind !== "series" && !shownIn(box));
  if (closed.length === 0) return;
  const boxes = new Set(open.value);
  for (const box of closed) add(boxes, box);
  open.adjust(boxes);
}

/**
 * Makes a thing show, with size arithmetic if it takes that, and gives its figure.
 * @param {Thing} thing
 */
export function reveal(thing) {
  if (!homeOf(current(), thing) && homeOf(diagram(true), thing)) setArithmetic(true);
  const home = homeOf(current(), thing);
  if (home) uncover(home);
  return home;
}

/**
 * Whether a value is on an edge that shows, though its node may lie in a closed box.
 * @param {Value} value
 */
export const isOnShownEdge = (value) =>
  lineage(homeOf(current(), value)).some(
    (box) => box.wires.some(({ values }) => values.includes(value)) && lineage(box).every(shownIn),
  );

/**
 * Chooses a thing from anywhere on the page, and goes to it in the graph.
 * @param {Thing | ModuleTree} target
 */
export function visit(target) {
  const thing = target.sort === "module" ? (standIn(current(), target) ?? standIn(diagram(true), target)) : target;
  if (thing) reveal(thing);
  view.set("graph");
  chosen.set(thing);
  visits.adjust(visits.value + 1);
}

/**
 * Opens a box, or closes it. Either way it is chosen.
 * @param {Figure} box
 */
export function toggle(box) {
  if (!box.parent) return;
  const [boxes, shown] = [new Set(open.value), shownIn(box)];
  if (shown) boxes.delete(shown);
  else for (const opened of opensWith(box)) add(boxes, opened);
  open.set(boxes);
  chosen.set(thingOf(box));
}

/**
 * Shows another member of an open series, with the same boxes open in it.
 * @param {Figure} series
 * @param {number} step
 */
export function turn(series, step) {
  const [boxes, { items }, shown] = [new Set(open.value), series, shownIn(series)];
  if (!shown) return;
  const next = items[(items.indexOf(shown) + step + items.length) % items.length];
  /** @type {Thing | undefined} */
  let choice = chosen.value;
  const home = choice && homeOf(current(), choice);
  /** @type {(from: Figure, to: Figure) => void} */
  const copy = (from, to) => {
    if (from === home) choice = thingOf(to);
    if (boxes.delete(from) && isBox(to)) boxes.add(to);
    else boxes.delete(to);
    const [before, after] = [from, to].map((box) => box.items.filter((item) => !isPort(item)));
    for (const [at, item] of before.slice(0, after.length).entries()) copy(item, after[at]);
  };
  copy(shown, next);
  open.set(boxes, "turn");
  chosen.set(choice, "turn");
}

/** @param {boolean} isOpen */
export function setAll(isOpen) {
  const boxes = new Set(isOpen ? open.value : []);
  for (const box of isOpen ? current().boxes : []) {
    if (box.parent?.kind !== "series") add(boxes, shownIn(box) ?? contentOf(box));
  }
  open.set(boxes);
  if (!isOpen) chosen.set(undefined);
}

/**
 * The two drawings have boxes of their own. Each node and each module that shows in one shows in the other.
 * @param {boolean} isShown
 */
export function setArithmetic(isShown) {
  const [next, thing, boxes] = [diagram(isShown), chosen.value, new Set(/** @type {Figure[]} */ ([]))];
  /** @param {Figure} figure */
  const counterpart = (figure) => {
    const first = nodesIn(figure).find((node) => next.homes.has(node));
    const around = lineage(first && next.homes.get(first));
    return around.find((other) =>
      figure.node ? other.node === figure.node : other.kind === figure.kind && other.module === figure.module,
    );
  };
  /** @param {Figure} figure */
  const carry = (figure) => {
    const content = shownIn(figure);
    const other = figure.size > 0 ? counterpart(content ?? figure) : undefined;
    for (const box of lineage(content ? other : other?.parent)) if (!boxes.has(box)) add(boxes, box);
    for (const item of content?.items ?? []) carry(item);
  };
  carry(current().root);
  showsArithmetic.adjust(isShown);
  open.adjust(boxes);
  const kept = thing?.sort === "figure" && !homeOf(next, thing) ? counterpart(thing) : thing;
  chosen.adjust(kept && homeOf(next, kept) ? kept : undefined);
}
