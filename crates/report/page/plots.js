// FLOPs and the peak against one size, and memory over the node order.

import { Chart } from "#chart";
import { excuse, KINDS, memory, total } from "#cost";
import { byId, control, fill, html } from "#dom";
import { bytes, count, tail } from "#format";
import { namesIn, summands, textOf } from "#formula";
import { data, resultOf } from "#model";
import { freeSizes } from "#point";
import { point, visit } from "#state";

/** @import { Plot } from "#chart" */
/** @import { Point } from "#point" */

const SAMPLES = 32n;

const IN_BYTES = { round: bytes, base: 1024 };

/**
 * Accepted points along one size, up to a few times its present value, or as far as the contract allows.
 * @param {string} name
 */
function sweep(name) {
  const [here, present] = [point.value, point.value.lookup(name) ?? 0n];
  let end = SAMPLES;
  while (end < 2n * present) end *= 4n;
  /** @param {bigint} step */
  const spread = (step) =>
    Array.from({ length: Number(SAMPLES) + 1 }, (_, index) => here.snap(name, BigInt(index) * step, step / 2n));
  const sizes = new Set([present, ...spread(end / SAMPLES)].filter((size) => size !== undefined));
  return [...sizes]
    .sort((a, b) => Number(a - b))
    .map((size) => here.with(name, size))
    .filter((at) => at.isAccepted);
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
  const xs = rows.map(({ at }) => Number(at.lookup(name)));
  return {
    ...units,
    xs,
    series: measures.map((measure, line) => ({ ...measure, ys: rows.map(({ ys }) => Number(ys[line])) })),
    mark: xs.findLastIndex((x) => x <= Number(point.value.lookup(name))),
    describe: (position) => `${name} = ${xs[position]}`,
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
  const points = sweep(name);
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
  /** @param {number} position */
  const node = (position) => data.texts[cost.steps[position][0]];
  return {
    ...IN_BYTES,
    xs: cost.steps.map((_, position) => position),
    series: [{ label: "alive", colour: "fourth", ys: profile.alive.map(Number) }],
    mark: profile.place,
    describe: (position) => `node ${position}: ${tail(node(position), 36)}`,
    pick: (position) => visit(resultOf(node(position))),
  };
}

/** @param {Cost} cost */
export function showPlots(cost) {
  const varied = control("varied", HTMLSelectElement);
  fill(
    varied,
    freeSizes.map((name) => html("option", {}, name)),
  );
  // The size in most terms has the curve that says most.
  const mentions = summands(cost.flops).flatMap(namesIn);
  const counts = Map.groupBy(mentions, (name) => name);
  /** @param {string} name */
  const interest = (name) => (/batch/i.test(name) ? 0 : (counts.get(name)?.length ?? 0));
  varied.value = freeSizes.toSorted((a, b) => interest(b) - interest(a))[0] ?? "";
  byId("varying").hidden = freeSizes.length === 0;
  const charts = [
    new Chart(byId("flops-plot"), "FLOPs against a size"),
    new Chart(byId("peak-plot"), "Peak activations against a size"),
    new Chart(byId("memory-plot"), "Activations over the node order"),
  ];
  const update = () => {
    for (const [position, plot] of [...growth(cost, varied.value), timeline(cost)].entries()) {
      charts[position].show(plot);
    }
  };
  varied.addEventListener("change", update);
  point.watch(update);
}
