// The graph: it keeps the drawing up to date, and turns clicks and keys into choices.

import { bind, watch } from "#choices";
import { byId, control, fill, svg } from "#dom";
import { clash, failingNode } from "#failure";
import { Camera } from "#graph/camera";
import { colouring, shading } from "#graph/colours";
import { homeOf, isBox, isPort, lineage, thingOf } from "#graph/figures";
import { faceOf, MOVES } from "#graph/keys";
import { titleOf } from "#graph/labels";
import { current, isOnShownEdge, open, reveal, setAll, setArithmetic, toggle, turn, visits } from "#graph/open";
import { draw, overlap, targetOf } from "#graph/paint";
import { placesIn, shapeOf } from "#graph/scene";
import { showTrail } from "#graph/trail";
import { data, nodeAt } from "#model";
import { chosen, point, showsArithmetic, watchIn } from "#state";

/** The zoom at which text is easy to read, and that below which it is not drawn. */
const [READABLE, LEGIBLE] = [0.72, 0.3];

/** The room above and below a chosen node in which its labels lie. */
const SURROUNDINGS = 60;

/** The graph goes to a failing node once the sizes have stood for this long, so it does not jump at each digit. */
const PATIENCE = 600;

const [ZOOM_STEP, PAN_STEP] = [1.25, 80];

const port = byId("canvas");
const layer = svg("g");
const camera = new Camera(port, follow);
const errors = data.diagnostics.flatMap(({ severity, node }) => (severity === "error" && nodeAt(node)) || []);

/** @type {ReturnType<typeof placesIn>} */
let places = new Map();

/** @type {Omit<import("#graph/paint").Marks, "hasText" | "chosen" | "lit">} */
let marks;

/** @type {(Rect & {zoom: number}) | undefined} */
let painted;

/** The figure of what is chosen, or the closed box that it lies in. */
const chosenFigure = () =>
  lineage(chosen.value && homeOf(current(), chosen.value)).find((figure) => places.has(figure));

/** Draws what is in view and a screen's worth around it, so that most moves need no new drawing. */
function paint() {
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
function nearest() {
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

function arrange() {
  const [{ root }, failing, before, wanted] = [current(), failingNode(), places, anchors()];
  const faulty = [...errors, ...(failing ? [failing] : [])].flatMap((node) => homeOf(current(), node) ?? []);
  const shape = shapeOf(root, new Set(faulty));
  places = placesIn(shape);
  marks = {
    faulty: new Set(faulty.flatMap(lineage)),
    complaint: ({ node }) => (node && node === failing ? clash() : undefined),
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
function bringIntoView(figure) {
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

/** @param {MouseEvent} event */
function click(event) {
  // A double click on a box should not close it again.
  const { figure, value, act } = targetOf(event.target) ?? {};
  if (camera.hasDragged || (event.detail > 1 && act !== "next" && act !== "previous")) return;
  if (figure && act === "toggle") toggle(figure);
  else if (figure && act) turn(figure, act === "next" ? 1 : -1);
  else chosen.set(value ?? (figure && thingOf(figure)));
}

/** @param {KeyboardEvent} event */
function press(event) {
  const [{ key, shiftKey }, figure] = [event, faceOf(chosenFigure())];
  const series = lineage(figure).find(({ kind }) => kind === "series");
  /** @type {Record<string, [number, number]>} */
  const pans = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  /** @type {Record<string, () => unknown>} */
  const acts = {
    Enter: () => figure && isBox(figure) && toggle(figure),
    "[": () => series && turn(series, -1),
    "]": () => series && turn(series, 1),
    "+": () => camera.scale(ZOOM_STEP),
    "=": () => camera.scale(ZOOM_STEP),
    "-": () => camera.scale(1 / ZOOM_STEP),
    0: () => camera.fit(),
    PageUp: () => camera.pan(0, PAN_STEP - port.clientHeight),
    PageDown: () => camera.pan(0, port.clientHeight - PAN_STEP),
  };
  // AltGr, which some keyboards need for a bracket, counts as both Control and Alt.
  if (event.metaKey || event.ctrlKey !== event.altKey) return;
  if (shiftKey && key in pans) camera.pan(PAN_STEP * pans[key][0], PAN_STEP * pans[key][1]);
  else if (key in acts) acts[key]();
  else if (key in MOVES) {
    const next =
      figure || key === "End" || key === "Escape" ? MOVES[key](figure ?? current().root) : MOVES.Home(current().root);
    if (next || key === "Escape") chosen.set(next && thingOf(next), "keys");
  } else return;
  event.preventDefault();
}

function showTools() {
  const [select, box] = [control("colour", HTMLSelectElement), control("arithmetic", HTMLInputElement)];
  bind(select, colouring);
  box.addEventListener("input", () => setArithmetic(box.checked));
  byId("arithmetic-label").hidden = data.full_boxes === null;
  watch([showsArithmetic, colouring], () => {
    box.checked = showsArithmetic.value;
    byId("graph").dataset.colour = colouring.value;
  });
  const buttons = {
    "open-all": () => setAll(true),
    "close-all": () => setAll(false),
    "zoom-in": () => camera.scale(ZOOM_STEP),
    "zoom-out": () => camera.scale(1 / ZOOM_STEP),
    fit: () => camera.fit(),
  };
  for (const [id, act] of Object.entries(buttons)) byId(id).addEventListener("click", act);
  for (const id of ["open-all", "close-all"])
    byId(id).hidden = data.plain_boxes.length === 1 && (data.full_boxes?.length ?? 1) === 1;
}

/** Goes to the node at which the sizes fail, without choosing it. */
function watchFailure() {
  /** @type {GraphNode | undefined} */
  let sought;
  let [timer, hasStarted] = [0, false];
  watchIn(["graph"], [point], () => {
    clearTimeout(timer);
    const [node, thing] = [failingNode(), chosen.value];
    const seek = () => {
      if (!node || node === sought || chosen.value !== thing || byId("graph").hidden) return;
      sought = node;
      const figure = reveal(node);
      arrange();
      bringIntoView(figure);
    };
    if (!node) sought = undefined;
    // A page that opens at refused sizes, with nothing chosen, opens on the failure.
    if (!hasStarted && !thing) seek();
    if (hasStarted) timer = setTimeout(seek, PATIENCE);
    hasStarted = true;
  });
}

export function showGraph() {
  port.append(svg("svg", { "aria-hidden": "true" }, layer));
  port.tabIndex = 0;
  port.addEventListener("click", click);
  port.addEventListener("keydown", press);
  new ResizeObserver(() => port.clientWidth > 0 && follow()).observe(port);
  showTools();
  watchIn(["graph"], [chosen], () => {
    const thing = chosen.value;
    if (thing && !(thing.sort === "value" && isOnShownEdge(thing))) reveal(thing);
  });
  watchIn(["graph"], [open, showsArithmetic, point, colouring], arrange);
  watchIn(["graph"], [chosen, visits], () => {
    const figure = chosenFigure();
    bringIntoView(figure);
    paint();
    fill(byId("announcement"), figure && `${titleOf(figure)} ${figure.node?.name ?? ""}`);
  });
  watchIn(["graph"], [visits], () => {
    if (visits.value === 0) return;
    port.focus({ preventScroll: true });
    port.scrollIntoView({ block: "nearest" });
  });
  watchFailure();
}
