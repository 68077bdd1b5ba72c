// The drawing on the screen: it follows the choices, and keeps the reader's place when it changes.

import { byId, fill, svg } from "#dom";
import { Camera } from "#graph/camera";
import { shading } from "#graph/colours";
import { faults } from "#graph/faults";
import { homeOf, isPort, lineage, thingOf } from "#graph/figures";
import { MOVES } from "#graph/keys";
import { current } from "#graph/open";
import { draw, overlap } from "#graph/paint";
import { placesIn, shapeOf } from "#graph/scene";
import { showTrail } from "#graph/trail";
import { chosen, point } from "#state";

/** The zoom at which text is easy to read, and that below which it is not drawn. */
const [READABLE, LEGIBLE] = [0.72, 0.3];

/** The room above and below a chosen node in which its labels lie. */
const SURROUNDINGS = 60;

export const port = byId("canvas");
const layer = svg("g");
export const camera = new Camera(port, follow);
port.append(svg("svg", { "aria-hidden": "true" }, layer));
new ResizeObserver(() => port.clientWidth > 0 && follow()).observe(port);

/** @type {ReturnType<typeof placesIn>} */
let places = new Map();

/** @type {Omit<import("#graph/paint").Marks, "hasText" | "chosen" | "lit">} */
let marks;

/** @type {(Rect & {zoom: number}) | undefined} */
let painted;

/** The figure of what is chosen, or the closed box that it lies in. */
export const chosenFigure = () =>
  lineage(chosen.value && homeOf(current(), chosen.value)).find((figure) => places.has(figure));

/** Draws what is in view and a screen's worth around it, so that most moves need no new drawing. */
export function paint() {
  const [{ view, zoom }, root, thing] = [camera, places.get(current().root), chosen.value];
  if (!root) return;
  painted = { x: view.x - view.width, y: view.y - view.height, width: 3 * view.width, height: 3 * view.height, zoom };
  port.classList.toggle("far", zoom < LEGIBLE);
  const lit = thing?.sort === "node" ? [...thing.operands, ...thing.results] : thing?.sort === "value" ? [thing] : [];
  fill(
    layer,
    draw(root.shape, painted, { ...marks, chosen: chosenFigure(), lit: new Set(lit), hasText: zoom >= LEGIBLE }),
  );
}

function follow() {
  const { view, zoom } = camera;
  layer.setAttribute("transform", `scale(${zoom}) translate(${-view.x} ${-view.y})`);
  const isCovered =
    painted &&
    painted.zoom >= LEGIBLE === zoom >= LEGIBLE &&
    view.x >= painted.x &&
    view.y >= painted.y &&
    view.x + view.width <= painted.x + painted.width &&
    view.y + view.height <= painted.y + painted.height;
  if (!isCovered) paint();
  showTrail(places.get(current().root)?.shape, view);
}

/** The closed figure that is nearest to the middle of the view. */
export function nearest() {
  const { view } = camera;
  const [middleX, middleY] = [view.x + view.width / 2, view.y + view.height / 2];
  /** @type {{figure?: Figure, distance: number, isInView?: boolean}} */
  let best = { distance: Number.POSITIVE_INFINITY };
  for (const [figure, place] of places) {
    const distance = Math.hypot(place.x + place.width / 2 - middleX, place.y - middleY);
    if (distance < best.distance && !place.shape.content && !isPort(figure))
      best = { figure, distance, isInView: overlap(place, view) };
  }
  return best;
}

/** The figures that should stay where they are when the drawing changes, from the most wanted. */
function anchors() {
  const [{ view }, figure] = [camera, chosenFigure()];
  const own = figure && places.get(figure);
  return lineage(own && own.y >= view.y && own.y <= view.y + view.height ? figure : nearest().figure);
}

export function arrange() {
  const [{ root }, before, wanted, { failing, marked, complaint }] = [current(), places, anchors(), faults()];
  const shape = shapeOf(root, failing);
  places = placesIn(shape);
  port.classList.toggle("assumed", point.value.breaksOnlyAssumptions);
  marks = {
    faulty: marked,
    complaint,
    shade: shading([...places].filter(([, place]) => !place.shape.content).map(([figure]) => figure)),
  };
  camera.extent = shape;
  painted = undefined;
  // In the other drawing, a node has another figure.
  const pairs = wanted.map((figure) => [before.get(figure), places.get(homeOf(current(), thingOf(figure)) ?? figure)]);
  const [from, to] = pairs.find(([from, to]) => from && to) ?? [];
  if (from && to) camera.moveTo(camera.x + to.x + to.width / 2 - from.x - from.width / 2, camera.y + to.y - from.y);
  else lookFromTheTop();
  const { figure, isInView } = nearest();
  if (!isInView) bringIntoView(figure);
}

function lookFromTheTop() {
  const first = MOVES.Home(current().root);
  const place = first && places.get(first);
  camera.fit(READABLE, place && place.x + place.width / 2);
}

/** @param {Figure | undefined} figure */
export function bringIntoView(figure) {
  const place = figure && places.get(figure);
  if (!place) return;
  if (place.shape.content) return camera.show(place);
  const width = place.shape.span;
  const zoom = Math.min(
    Math.max(camera.zoom, READABLE),
    Math.max((port.clientWidth - SURROUNDINGS) / width, 2 * LEGIBLE),
  );
  camera.scale(zoom / camera.zoom);
  camera.show({
    x: place.x + (place.width - width) / 2,
    y: place.y - SURROUNDINGS,
    width,
    height: place.height + 2 * SURROUNDINGS,
  });
}
