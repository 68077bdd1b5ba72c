// FLOPs and the peak against one size, and memory over the node order.

import { Chart } from "#chart";
import { bind, word } from "#choices";
import { excuse, KINDS, memory, total } from "#cost";
import { byId, control, fill, html } from "#dom";
import { bytes, count, tail } from "#format";
import { namesIn, summands, textOf } from "#formula";
import { visit } from "#graph/open";
import { mainNodes } from "#model";
import { isBatch, snap } from "#offers";
import { derived, freeSizes } from "#point";
import { point, watchIn } from "#state";

/** @import { Plot } from "#chart" */
/** @import { Point } from "#point" */

const SAMPLES = 32n;

const IN_BYTES = { round: bytes, base: 1024 };

/**
 * Accepted points along one size, up to a few times its present value, or as far as the contract allows. A derived size
 * that the reader has set keeps its value where it can, and follows its formula elsewhere.
 * @param {string} name
 */
function sweep(name) {
  const [here, present] = [point.value, point.value.lookup(name) ?? 0n];
  const following = [...derived.keys()].reduce((next, other) => next.with(other, undefined), here);
  let end = SAMPLES;
  while (end < 2n * present) end *= 4n;
  const step = end / SAMPLES;
  const spread = Array.from({ length: Number(SAMPLES) + 1 }, (_, index) =>
    snap(following, name, BigInt(index) * step, step / 2n),
  );
  return [...new Set([present, ...spread].filter((size) => size !== undefined))]
    .sort((a, b) => Number(a - b))
    .map((size) => [here, following].map((base) => base.with(name, size)).find((at) => at.isAccepted))
    .filter((at) => at !== undefined);
}

/**
 * A point of a sweep: its size, and those that the reader has set and that could not stay.
 * @param {Point} at
 * @param {string} name
 */
function describe(at, name) {
  const released = [...point.value.given.keys()].filter((other) => !at.given.has(other));
  return [name, ...released].map((size) => `${size} = ${at.lookup(size)}`).join(", ");
}

/**
 * @param {string} name
 * @param {Point[]} points
 * @param {Formula[]} amounts All that the measures need.
 * @param {{label: string, colour: string, measure: (at: Point) => bigint | undefined}[]} measures
 * @param {Pick<Plot, "round" | "base">} units
 * @returns {Plot | string}
 */
function against(name, points, amounts, measures, units) {
  const rows = points
    .map((at) => ({ at, ys: measures.map(({ measure }) => measure(at)) }))
    .filter(({ ys }) => !ys.includes(undefined));
  if (rows.length === 0) return excuse(points.at(0) ?? point.value, amounts);
  if (rows.length === 1) return `only ${describe(rows[0].at, name)} was found to suit the other sizes`;
  const xs = rows.map(({ at }) => Number(at.lookup(name)));
  return {
    ...units,
    xs,
    series: measures.map((measure, line) => ({ ...measure, ys: rows.map(({ ys }) => Number(ys[line])) })),
    mark: xs.findLastIndex((x) => x <= Number(point.value.lookup(name))),
    describe: (position) => describe(rows[position].at, name),
    pick: (position) => point.set(rows[position].at),
  };
}

/**
 * @param {Cost} cost
 * @param {string} name
 * @returns {(Plot | string)[]}
 */
function growth(cost, name) {
  if (!name) return ["no input size is free", "no input size is free"];
  const points = point.value.isComplete ? sweep(name) : [];
  const kinds = KINDS.filter(([key]) => textOf(cost[key]) !== "0");
  const flops = [/** @type {const} */ (["flops", "all", "whole"]), ...kinds].map(([key, label, colour]) => ({
    label,
    colour,
    measure: (/** @type {Point} */ at) => total(at, [cost[key]]),
  }));
  const peak = { label: "peak", colour: "fourth", measure: (/** @type {Point} */ at) => memory(at, cost)?.peak };
  return [
    against(name, points, [cost.flops], flops, { round: count, base: 1000 }),
    against(name, points, cost.amounts, [peak], IN_BYTES),
  ];
}

/**
 * @param {Cost} cost
 * @returns {Plot | string}
 */
function timeline(cost) {
  const profile = memory(point.value, cost);
  if (!profile) return excuse(point.value, cost.amounts);
  if (cost.steps.length === 0) return "the model has no nodes";
  return {
    ...IN_BYTES,
    xs: cost.steps.map((_, position) => position),
    series: [{ label: "alive", colour: "fourth", ys: profile.alive.map(Number) }],
    mark: profile.place,
    describe: (position) => `node ${position}: ${tail(mainNodes[position].name, 36)}`,
    pick: (position) => visit(mainNodes[position]),
  };
}

/** @param {Cost} cost */
export function showPlots(cost) {
  const select = control("varied", HTMLSelectElement);
  fill(
    select,
    freeSizes.map((name) => html("option", { value: name }, name)),
  );
  // The size in most terms has the curve that says most.
  const mentions = summands(cost.flops).flatMap(namesIn);
  const counts = Map.groupBy(mentions, (name) => name);
  /** @param {string} name */
  const interest = (name) => (isBatch(name) ? 0 : (counts.get(name)?.length ?? 0));
  const varied = word(
    "plot",
    freeSizes.toSorted((a, b) => interest(b) - interest(a)),
  );
  bind(select, varied);
  byId("varying").hidden = freeSizes.length === 0;
  const charts = [
    new Chart(byId("flops-plot"), "FLOPs against a size"),
    new Chart(byId("peak-plot"), "Peak activations against a size"),
    new Chart(byId("memory-plot"), "Activations over the node order"),
  ];
  watchIn(["cost"], [point, varied], () => {
    for (const [position, plot] of [...growth(cost, varied.value), timeline(cost)].entries()) {
      charts[position].show(plot);
    }
  });
}
