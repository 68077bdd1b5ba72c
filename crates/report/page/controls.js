// The controls for the sizes, and the verdict on them.

import { abridged, button, byId, code, faint, fill, html } from "#dom";
import { plural, site } from "#format";
import { textOf } from "#formula";
import { data } from "#model";
import { derived, MAX_SIZE } from "#point";
import { point } from "#state";

/** A slider's stops: every size up to 8, and then four for each doubling. */
const STOPS = [0n, 1n, 2n, 3n].concat(
  Array.from({ length: 61 }, (_, stop) => BigInt(4 + (stop % 4)) << BigInt(stop >> 2)),
);

const MAX_LISTED = 4;

/** @type {Map<string, HTMLInputElement>} */
const fields = new Map();

/**
 * @param {string} name
 * @param {bigint | undefined} size
 */
const choose = (name, size) => point.set(point.value.with(name, size));

/**
 * A number field for a size. That of an unknown may be empty, and may be negative.
 * @param {string} name
 * @param {boolean} isUnknown
 */
function field(name, isUnknown) {
  const input = html("input", {
    type: "number",
    min: isUnknown ? undefined : 0,
    max: String(MAX_SIZE),
    required: !isUnknown,
    placeholder: isUnknown && "not set",
  });
  const show = () => {
    input.value = String(point.value.lookup(name) ?? "");
  };
  const typed = () => (input.value === "" ? undefined : BigInt(Math.round(input.valueAsNumber)));
  input.addEventListener("input", () => input.validity.valid && choose(name, typed()));
  input.addEventListener("blur", show);
  point.watch(() => (input.validity.valid && typed() === point.value.lookup(name)) || show());
  fields.set(name, input);
  return html("label", {}, code(name), input);
}

/** @param {string} name */
function slider(name) {
  const input = html("input", { type: "range", min: 0, max: STOPS.length - 1, "aria-label": name });
  let isMoving = false;
  input.addEventListener("input", () => {
    const wanted = STOPS[input.valueAsNumber];
    isMoving = true;
    // It steps over the sizes that a remainder rules out, but may pass a bound, which then shows as broken.
    choose(name, point.value.snap(name, wanted, wanted / 8n) ?? wanted);
    isMoving = false;
  });
  point.watch(() => {
    const size = point.value.lookup(name) ?? 0n;
    if (!isMoving) input.valueAsNumber = STOPS.findLastIndex((stop) => stop <= size);
    input.ariaValueText = String(size);
  });
  return input;
}

/**
 * @param {string} name
 * @param {Formula} formula
 */
function tie(name, formula) {
  const box = html("input", { type: "checkbox" });
  box.addEventListener("change", () => choose(name, box.checked ? undefined : point.value.lookup(name)));
  point.watch(() => {
    box.checked = !point.value.given.has(name);
  });
  return html("label", { class: "tie" }, box, faint("follow ", code(textOf(formula))));
}

/** @param {string} name */
function inputSize(name) {
  const [formula, alias] = [derived.get(name), data.aliases.find((alias) => alias.name === name)];
  const notes = [formula !== undefined && tie(name, formula), alias && faint(`stands for ${alias.original}`)];
  return html("li", {}, field(name, false), slider(name), notes);
}

/** @param {Unknown} unknown */
function unknownSize(unknown) {
  const bound = unknown.at_most !== null && ["; at most ", code(textOf(unknown.at_most))];
  return html("li", {}, field(unknown.name, true), faint(`${unknown.reason}, at ${site(unknown)}`, bound));
}

/** A bound may mention earlier unknowns, so they are set in turn. */
function setToBounds() {
  let next = point.value;
  for (const { name, at_most } of data.unknowns) {
    const bound = at_most === null ? undefined : next.value(at_most);
    if (bound !== undefined && bound <= MAX_SIZE) next = next.with(name, bound);
  }
  point.set(next);
}

function clearUnknowns() {
  point.set(data.unknowns.reduce((next, { name }) => next.with(name, undefined), point.value));
}

/** @param {string} name */
function offer(name) {
  /** @param {bigint} size */
  const take = (size) => {
    choose(name, size);
    fields.get(name)?.focus();
  };
  return point.value.alternatives(name).map((size) => button(`${name} = ${size}`, () => take(size), "chip"));
}

/** @param {Clause} clause */
const risk = ({ condition, guard }) =>
  html(
    "p",
    {},
    "They break ",
    code(textOf(condition)),
    guard ? [" if ", code(textOf(guard))] : " if its node runs",
    ".",
  );

function showVerdict() {
  const [{ broken, suspects, risks }, box] = [point.value, byId("verdict")];
  const tone = broken.length > 0 || !data.consistent ? "bad" : risks.length > 0 ? "doubtful" : "good";
  box.className = `notice ${tone}`;
  for (const [name, input] of fields) input.ariaInvalid = String(suspects.includes(name));
  if (broken.length === 0) {
    const verdict = risks.length > 0 ? "These sizes may fail." : "These sizes meet the contract.";
    fill(box, data.consistent ? verdict : "The model is in error.", risks.slice(0, MAX_LISTED).map(risk));
    return;
  }
  /** @param {Clause} clause */
  const line = (clause) => {
    const why = [data.assumptions.includes(clause) && "an assumption", site(clause), clause.reason].filter(Boolean);
    return html("p", {}, code(textOf(clause.condition)), html("br"), faint(why.join(": ")));
  };
  const offers = suspects.slice(0, MAX_LISTED).flatMap(offer);
  fill(
    box,
    html("strong", {}, `These sizes break ${plural(broken.length, "condition")}`),
    broken.slice(0, MAX_LISTED).map(line),
    offers.length > 0 && html("p", { class: "offers" }, "Try", offers),
  );
}

export function showControls() {
  const none = data.input_sizes.length === 0 && html("li", {}, faint("No input size is free."));
  fill(byId("sizes"), data.input_sizes.map(inputSize), none);
  if (data.choices.length > 0) fill(byId("choices"), "Made with ", code(data.choices.join("; ")));
  byId("unknowns").hidden = data.unknowns.length === 0;
  abridged(byId("unknown-sizes"), MAX_LISTED)(data.unknowns, unknownSize);
  byId("to-bounds").hidden = data.unknowns.every(({ at_most }) => at_most === null);
  byId("to-bounds").addEventListener("click", setToBounds);
  byId("clear").addEventListener("click", clearUnknowns);
  point.watch(showVerdict);
}
