// The graph's controls: they turn clicks and keys into choices.

import { beginStep, bind, watch } from "#choices";
import { byId, control, fill } from "#dom";
import { failingNode } from "#failure";
import { colouring } from "#graph/colours";
import { isBox, lineage, thingOf } from "#graph/figures";
import { faceOf, MOVES } from "#graph/keys";
import { titleOf } from "#graph/labels";
import { current, isOnShownEdge, open, reveal, setAll, setArithmetic, toggle, turn, visits } from "#graph/open";
import { targetOf } from "#graph/paint";
import { arrange, bringIntoView, camera, chosenFigure, nearest, paint, port } from "#graph/stage";
import { data } from "#model";
import { chosen, point, showsArithmetic, watchIn } from "#state";

/** The graph goes to a failing node once the sizes have stood for this long, so it does not jump at each digit. */
const PATIENCE = 600;

const [ZOOM_STEP, PAN_STEP] = [1.25, 80];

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
    const isAbsolute = ["Home", "End", "Escape"].includes(key);
    const next = figure || isAbsolute ? MOVES[key](figure ?? current().root) : nearest().figure;
    if (next || key === "Escape") chosen.set(next && thingOf(next), "keys");
  } else return;
  event.preventDefault();
}

function showTools() {
  const [select, box] = [control("colour", HTMLSelectElement), control("arithmetic", HTMLInputElement)];
  bind(select, colouring);
  box.addEventListener("input", () => {
    beginStep();
    setArithmetic(box.checked);
  });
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
  let [timer, hasStarted, sought] = [0, false, ""];
  watchIn(["graph"], [point], () => {
    clearTimeout(timer);
    const [node, thing] = [failingNode(), chosen.value];
    // A change of a size that has no part in the failure leaves the view where the reader has put it.
    const cause = node ? String(point.value.suspects.map((name) => [name, point.value.lookup(name)])) : "";
    const seek = () => {
      if (!node || cause === sought || chosen.value !== thing || byId("graph").hidden) return;
      sought = cause;
      const figure = reveal(node);
      arrange();
      bringIntoView(figure);
    };
    if (!node) sought = "";
    // A page that opens at refused sizes, with nothing chosen, opens on the failure.
    if (!hasStarted && !thing) seek();
    if (hasStarted) timer = setTimeout(seek, PATIENCE);
    hasStarted = true;
  });
}

export function showGraph() {
  port.tabIndex = 0;
  port.addEventListener("click", click);
  port.addEventListener("keydown", press);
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
    if (visits.value > 0) port.focus({ preventScroll: true });
    if (chosen.value) port.scrollIntoView({ block: "nearest" });
  });
  watchFailure();
}
