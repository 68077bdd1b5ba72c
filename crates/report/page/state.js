// The choices that all parts of the page follow.

import { Choice, flag, watch, word } from "#choices";
import { diagram } from "#graph/figures";
import { data, nodeAt, nodes, values } from "#model";
import { startingPoint } from "#offers";
import { unknownNames } from "#point";

const SIZE = "size.";

const start = startingPoint();
const sizeNames = new Set([...data.input_sizes, ...unknownNames]);

export const point = new Choice(
  (parameters) => {
    const sizes = [...parameters].filter(([key]) => key.startsWith(SIZE) && sizeNames.has(key.slice(SIZE.length)));
    const opening = start.withBounds(parameters.has("bounds"));
    return sizes.reduce((next, [key, text]) => next.with(key.slice(SIZE.length), text), opening);
  },
  ({ given, mistyped, takesBounds }) => {
    const changed = [...given].filter(([name, size]) => size !== start.given.get(name) && !mistyped.has(name));
    /** @type {[string, string][]} */
    const sizes = [...changed, ...mistyped].map(([name, size]) => [SIZE + name, String(size)]);
    return takesBounds ? [...sizes, ["bounds", "1"]] : sizes;
  },
);

const firstError = data.diagnostics.find(({ severity }) => severity === "error");
const faultyNode = nodeAt(firstError?.node ?? null);

const VIEWS = ["graph", "values", ...(data.cost ? ["cost"] : []), "contract", "diagnostics"];

/** A model in error opens on its error. */
export const view = word("view", firstError && !faultyNode ? ["diagnostics", ...VIEWS] : VIEWS);

export const query = word("search");
export const showsArithmetic = flag("arithmetic");

/** @type {Record<string, (Value | GraphNode)[]>} */
const NAMED = { value: values, node: nodes };

/**
 * Names may repeat, so the address also says which of its namesakes a thing is.
 * @param {string} sort
 * @param {string | null} name
 */
const namesakes = (sort, name) => NAMED[sort].filter(({ path }) => path === name);

/** @type {Choice<Thing | undefined>} */
export const chosen = new Choice(
  /** @returns {Thing | undefined} */
  (parameters) => {
    if (parameters.has("box")) return diagram(parameters.has("arithmetic")).boxes[Number(parameters.get("box"))];
    const sort = Object.keys(NAMED).find((sort) => parameters.has(sort));
    return sort ? namesakes(sort, parameters.get(sort))[Number(parameters.get("nth"))] : faultyNode;
  },
  (thing) => {
    if (thing === faultyNode) return [];
    if (!thing) return [["box", "none"]];
    if (thing.sort === "figure") return [["box", String(thing.place)]];
    const nth = namesakes(thing.sort, thing.path).indexOf(thing);
    /** @type {[string, string]} */
    const name = [thing.sort, thing.path];
    return nth > 0 ? [name, ["nth", String(nth)]] : [name];
  },
);

/**
 * Like `watch`, for what only some views show.
 * @param {string[]} views
 * @param {Choice<any>[]} choices
 * @param {() => void} run
 */
export const watchIn = (views, choices, run) => watch(choices, run, () => views.includes(view.value));
