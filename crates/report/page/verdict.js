// What the contract says to the chosen sizes.

import { watch } from "#choices";
import { focusField } from "#controls";
import { button, byId, code, faint, fill, html } from "#dom";
import { clash, failingHolder, failingNode, failure } from "#failure";
import { plural } from "#format";
import { substitute, textOf } from "#formula";
import { because, link, linked, site } from "#links";
import { data, nodes } from "#model";
import { around } from "#offers";
import { readSize } from "#point";
import { point } from "#state";

const MAX_LISTED = 4;

/** @param {string} name */
function offer(name) {
  /** @param {bigint} size */
  const take = (size) => {
    point.set(point.value.with(name, size));
    focusField(name);
  };
  const sizes = around(point.value, name, point.value.lookup(name) ?? 0n);
  return sizes.map((size) => button(`${name} = ${size}`, () => take(size), "chip"));
}

/** @param {Clause} clause */
function risk(clause) {
  const where =
    clause.guard === null
      ? [" if ", ...site(clause), " runs"]
      : [" at ", ...site(clause), " if ", code(textOf(clause.guard))];
  return html("p", {}, "They break ", code(textOf(clause.condition)), where, ".");
}

/** Where the chosen sizes first go wrong, and with which numbers. */
export function failureLine() {
  const [stop, node, holder] = [failure(), failingNode(), failingHolder()];
  if (!stop || !node) return undefined;
  const numbers = clash() ?? `${substitute(stop.condition, point.value.lookup)} does not hold`;
  return html(
    "p",
    { class: "failure" },
    stop.is_required ? "They fail at " : "The formulas end at ",
    link(node),
    holder && !node.path.includes(` in ${holder.name}:`) && [", called from ", link(holder)],
    ": ",
    html("strong", {}, numbers),
    ". ",
    faint("It ", linked(data.texts[stop.reason], node.operands), "."),
  );
}

/** @returns {Child[]} */
function refusal() {
  const { broken, suspects, breaksOnlyAssumptions } = point.value;
  // A line of the contract stands for several nodes, and need not name the first that fails.
  const line = (/** @type {Clause} */ clause) =>
    html("p", {}, code(textOf(clause.condition)), !failingNode() && [html("br"), faint(because(clause))]);
  const offers = suspects.slice(0, MAX_LISTED).flatMap(offer);
  return [
    html(
      "strong",
      {},
      `These sizes break ${plural(broken.length, breaksOnlyAssumptions ? "assumption" : "condition")}`,
    ),
    ...broken.slice(0, MAX_LISTED).map(line),
    failureLine(),
    breaksOnlyAssumptions && html("p", {}, "The model may still run. ", code("check --dim"), " tells."),
    offers.length > 0 && html("p", { class: "offers" }, "Try", offers),
  ];
}

/** @returns {["good" | "doubtful" | "bad", Child[]]} */
function verdict() {
  const { mistyped, isAccepted, risks } = point.value;
  if (mistyped.size > 0) {
    const lines = [...mistyped].map(([name, text]) => html("p", {}, code(name), ` ${readSize(name, text)}.`));
    return ["bad", [html("strong", {}, "A field holds no size"), ...lines]];
  }
  if (!isAccepted) return [point.value.breaksOnlyAssumptions ? "doubtful" : "bad", refusal()];
  if (!data.consistent) {
    const errors = data.diagnostics.filter(({ severity, node }) => severity === "error" && node !== null);
    const lines = errors.slice(0, MAX_LISTED).map((error) => html("p", {}, site(error), faint(`: ${error.message}`)));
    return ["bad", [html("strong", {}, "The model is in error."), ...lines]];
  }
  if (risks.length > 0) return ["doubtful", ["These sizes may fail.", ...risks.slice(0, MAX_LISTED).map(risk)]];
  return ["good", ["These sizes meet the contract."]];
}

export function showVerdict() {
  const [first, ...others] = data.unchecked;
  if (first !== undefined) {
    const more = others.length > 0 && ` and ${plural(others.length, "other node")}`;
    fill(byId("unchecked"), "The contract does not cover ", link(nodes[first]), more, ", which may still fail.");
  }
  watch([point], () => {
    const [tone, lines] = verdict();
    fill(byId("verdict"), lines).className = `notice ${tone}`;
    byId("unchecked").hidden = !point.value.isAccepted || !data.consistent;
  });
}
