// The totals, their formulas, and what they leave out.

import { watch } from "#choices";
import { focusField } from "#controls";
import { excuse, KINDS, memory, total } from "#cost";
import { abridged, badge, button, byId, code, faint, fill, html } from "#dom";
import { bytes, count, grouped, tail } from "#format";
import { textOf } from "#formula";
import { link, site } from "#links";
import { mainNodes, nodeAt } from "#model";
import { point } from "#state";

const FLOP_CAVEATS = ["no-cost", "unknown-work", "branch"];
const BYTE_CAVEATS = ["unknown-bytes", "branch"];

/**
 * @param {Caveat[]} caveats
 * @param {string[]} kinds
 */
function marks(caveats, kinds) {
  const bounds = caveats.filter(({ kind }) => kinds.includes(kind)).map(({ bound }) => bound);
  return [
    bounds.includes(false) && badge("some left out", "doubtful"),
    bounds.includes(true) && badge("a bound", "doubtful"),
  ];
}

/**
 * @param {object} figure
 * @param {string} figure.key Its name in `cost --json`.
 * @param {string} figure.label
 * @param {bigint | undefined} figure.value
 * @param {Formula[]} figure.amounts Those that the value needs.
 * @param {(amount: bigint) => string} figure.round
 * @param {Child[]} notes
 */
function card({ key, label, value, amounts, round }, ...notes) {
  const [why, wanted] = value === undefined ? [excuse(point.value, amounts), point.value.missing(amounts).at(0)] : [""];
  const reason = wanted && point.value.isAccepted ? button(why, () => focusField(wanted)) : why;
  const exact = value === undefined ? reason : html("data", { value: String(value) }, grouped(value));
  return html(
    "div",
    { class: "card figure", id: key },
    html("h3", {}, label),
    html("p", { class: "large" }, value === undefined ? "–" : round(value)),
    html("p", { class: "notes" }, faint(exact), notes),
  );
}

/** @param {Cost} cost */
function showCards(cost) {
  const [profile, { caveats }] = [memory(point.value, cost), cost];
  const node = profile && mainNodes.at(profile.place);
  const peakLink = node && link(node, `at ${tail(node.name, 24)}`);
  peakLink?.setAttribute("title", node?.name ?? "");
  /** @param {"flops" | "activation_bytes"} key */
  const summed = (key) => ({ key, amounts: [cost[key]], value: total(point.value, [cost[key]]) });
  fill(
    byId("figures"),
    card({ ...summed("flops"), label: "FLOPs", round: count }, ...marks(caveats, FLOP_CAVEATS)),
    card(
      { key: "peak_bytes", label: "Peak activations", value: profile?.peak, amounts: cost.amounts, round: bytes },
      peakLink,
      ...marks(caveats, [...BYTE_CAVEATS, "loop-peak"]),
    ),
    card({ ...summed("activation_bytes"), label: "All activations", round: bytes }, ...marks(caveats, BYTE_CAVEATS)),
    card(
      { key: "parameters", label: "Parameters", value: BigInt(cost.parameters), amounts: [], round: count },
      faint(`${bytes(BigInt(cost.weight_bytes))} of weights`),
    ),
  );
}

/**
 * A formula on one line, which opens to its whole length.
 * @param {string} label
 * @param {Formula} formula
 */
const line = (label, formula) =>
  html("details", {}, html("summary", {}, html("span", {}, label), code(textOf(formula))));

/** @param {Caveat} caveat */
function caveatLine(caveat) {
  const subject = nodeAt(caveat.node)?.operator ?? (caveat.bound ? "the model" : "an input");
  return html(
    "li",
    {},
    badge(caveat.bound ? "a bound" : "left out", "doubtful"),
    ` ${subject}: ${caveat.reason} `,
    faint(site(caveat), caveat.count > 1 && ` and ${caveat.count - 1} more`),
  );
}

/** @param {Cost} cost */
export function showFigures(cost) {
  watch([point], () => showCards(cost));
  // Only the formula is a bound then: the number comes from the whole node order.
  const caveats = cost.caveats.filter(({ kind }) => kind !== "many-peaks");
  fill(
    byId("formulas"),
    KINDS.filter(([key]) => textOf(cost[key]) !== "0").map(([key, label]) => line(`FLOPs of ${label}`, cost[key])),
    line(caveats.length < cost.caveats.length ? "Peak bytes, at most" : "Peak bytes", cost.peak_bytes),
  );
  abridged(byId("caveats"), 4)(caveats, caveatLine);
}
