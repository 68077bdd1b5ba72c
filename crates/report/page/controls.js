// The controls for the sizes.

import { endTopic, watch } from "#choices";
import { abridged, byId, code, control, faint, fill, html } from "#dom";
import { namesIn, sizesOf, textOf } from "#formula";
import { site } from "#links";
import { data, outputs } from "#model";
import { snap } from "#offers";
import { bounds, derived, MAX_SIZE, readSize } from "#point";
import { point } from "#state";

/** A slider's stops: every size up to 8, and then four for each doubling. */
const STOPS = [0n, 1n, 2n, 3n].concat(
  Array.from({ length: 61 }, (_, stop) => BigInt(4 + (stop % 4)) << BigInt(stop >> 2)),
);

const MAX_UNKNOWNS = 3;
const UNKNOWN_LISTS = /** @type {const} */ (["unknown", "rounded"]);

/** @type {Map<string, {input: HTMLInputElement, show: () => void}>} */
const fields = new Map();

/**
 * @param {string} name
 * @param {bigint | string | undefined} size
 */
const choose = (name, size) => point.set(point.value.with(name, size), `size ${name}`);

/** @param {string} name */
export function focusField(name) {
  // That of an unknown may lie in the part of a list that is not shown yet.
  if (!fields.has(name)) for (const list of UNKNOWN_LISTS) byId(`${list}-sizes`).querySelector("button")?.click();
  const input = fields.get(name)?.input;
  input?.closest("details")?.setAttribute("open", "");
  input?.focus();
}

/**
 * A number field for a size. What the reader has typed stays in it, whether it is a size or not.
 * @param {string} name
 * @param {boolean} isUnknown Such a field may be empty.
 */
function field(name, isUnknown) {
  const range = { min: isUnknown ? undefined : 0, max: String(MAX_SIZE) };
  const input = html("input", { type: "number", autocomplete: "off", ...range });
  // A browser gives no text for what is not a number.
  const typed = () => (input.validity.badInput ? "NaN" : input.value);
  const show = () => {
    const { mistyped, given, lookup } = point.value;
    const size = isUnknown ? given.get(name) : lookup(name);
    const text = mistyped.get(name) ?? String(size ?? "");
    if (typed() !== text && (mistyped.has(name) || readSize(name, typed()) !== size)) input.value = text;
    if (isUnknown) input.placeholder = String(lookup(name) ?? "not set");
  };
  input.addEventListener("input", () => choose(name, isUnknown && typed() === "" ? undefined : typed()));
  input.addEventListener("blur", endTopic);
  fields.set(name, { input, show });
  show();
  return html("label", {}, code(name), input);
}

/** @param {string} name */
function slider(name) {
  const input = html("input", {
    type: "range",
    autocomplete: "off",
    min: 0,
    max: STOPS.length - 1,
    "aria-label": name,
  });
  /** @type {bigint | undefined} */
  let moved;
  input.addEventListener("input", () => {
    const wanted = STOPS[input.valueAsNumber];
    // It steps over the sizes that a remainder rules out, but may pass a bound, which then shows as broken.
    moved = snap(point.value, name, wanted, wanted / 8n) ?? wanted;
    choose(name, moved);
  });
  input.addEventListener("pointerdown", endTopic);
  const show = () => {
    const size = point.value.lookup(name) ?? 0n;
    if (size !== moved) input.valueAsNumber = STOPS.findLastIndex((stop) => stop <= size);
    moved = undefined;
    input.ariaValueText = String(size);
  };
  return { input, show };
}

/**
 * @param {string} name
 * @param {Formula} formula
 */
function tie(name, formula) {
  const box = html("input", { type: "checkbox", autocomplete: "off" });
  box.addEventListener("change", () => choose(name, box.checked ? undefined : point.value.lookup(name)));
  watch([point], () => {
    box.checked = !point.value.given.has(name) && !point.value.mistyped.has(name);
  });
  return html("label", { class: "tie" }, box, faint("follow ", code(textOf(formula))));
}

/** @param {string} name */
function inputSize(name) {
  const [formula, alias] = [derived.get(name), data.aliases.find((alias) => alias.name === name)];
  const notes = [formula !== undefined && tie(name, formula), alias && faint(`stands for ${alias.original}`)];
  const { input, show } = slider(name);
  watch([point], show);
  return html("li", {}, field(name, false), input, notes);
}

const inOutputs = new Set(outputs.flatMap(({ type }) => sizesOf(type).flatMap(namesIn)));

/** @param {Unknown} unknown */
function unknownSize(unknown) {
  const bound = bounds.has(unknown.name) && ["; at most ", code(textOf(unknown.at_most))];
  const reason = unknown.cause === "no-formula" ? "made" : unknown.reason;
  const note = faint(inOutputs.has(unknown.name) && "In the outputs; ", `${reason} at `, site(unknown), bound);
  return html("li", {}, field(unknown.name, true), note);
}

/** Those that the outputs need come first, and then those whose cause affects most values. */
function showUnknowns() {
  const reach = new Map(data.gaps.toReversed().map(({ node, affected }) => [node, affected]));
  /** @param {Unknown} unknown */
  const rank = ({ name, node }) => (inOutputs.has(name) ? Number.MAX_SAFE_INTEGER : (reach.get(node) ?? 0));
  const sorted = data.unknowns.toSorted((a, b) => rank(b) - rank(a));
  const groups = Object.groupBy(sorted, ({ cause }) => (cause === "no-formula" ? "rounded" : "unknown"));
  for (const id of UNKNOWN_LISTS) {
    const unknowns = groups[id] ?? [];
    const section = control(`${id}s`, HTMLDetailsElement);
    // Above a narrow page, they would push the graph far down.
    [section.hidden, section.open] = [unknowns.length === 0, getComputedStyle(document.body).display === "grid"];
    // What the address sets must be in sight.
    const { given, mistyped } = point.value;
    const lastSet = unknowns.findLastIndex(({ name }) => given.has(name) || mistyped.has(name));
    abridged(byId(`${id}-sizes`), Math.max(MAX_UNKNOWNS, lastSet + 1))(unknowns, unknownSize);
  }
  const box = control("bounds", HTMLInputElement);
  byId("bounds-label").hidden = bounds.size === 0;
  box.addEventListener("change", () => point.set(point.value.withBounds(box.checked)));
  watch([point], () => {
    box.checked = point.value.takesBounds;
  });
}

export function showControls() {
  const none = data.input_sizes.length === 0 && html("li", {}, faint("No input size is free."));
  fill(byId("sizes"), data.input_sizes.map(inputSize), none);
  if (data.choices.length > 0) fill(byId("choices"), "Made with ", code(data.choices.join("; ")));
  showUnknowns();
  watch([point], () => {
    const { isComplete, mistyped, suspects } = point.value;
    const faulty = new Set(isComplete ? suspects : mistyped.keys());
    for (const [name, { input, show }] of fields) {
      show();
      input.ariaInvalid = String(faulty.has(name));
    }
  });
}
