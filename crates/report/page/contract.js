// The model's inputs and outputs, and the conditions on their sizes.

import { abridged, badge, byId, code, faint, html } from "#dom";
import { namesIn, sizesOf, textOf, UNKNOWN } from "#formula";
import { because, link } from "#links";
import { data, inputs, outputs } from "#model";
import { typeCells } from "#shapes";
import { point, watchIn } from "#state";

const MAX_ROWS = 8;

/**
 * @param {Value} value
 * @param {string} label
 */
function signatureRow(value, label) {
  const sizes = new Set(sizesOf(value.type).flatMap(namesIn));
  const dependence = label === "output" && faint(`depends on ${[...sizes].join(", ") || "no input size"}`);
  const cells = [faint(label), link(value), ...typeCells(value), value.kind !== "partial" && dependence];
  return html(
    "tr",
    {},
    cells.map((cell) => html("td", {}, cell)),
  );
}

/**
 * @param {Clause} clause
 * @param {boolean} isGuarded
 */
function verdict({ condition, guard }, isGuarded) {
  const at = point.value;
  const [holds, applies] = [condition, guard].map((formula) =>
    at.isComplete ? at.value(formula ?? UNKNOWN) : undefined,
  );
  if (applies === 0n) return badge("not reached", "plain");
  if (holds === undefined) return badge(condition ? "undecided" : "believed", "plain");
  if (holds) return badge("holds", "good");
  return isGuarded && applies === undefined ? badge("may break", "doubtful") : badge("broken", "bad");
}

/** @param {[string, Clause]} line */
function clauseRow([verb, clause]) {
  const isGuarded = verb === "guarded";
  const where = isGuarded && (clause.guard ? [" where ", code(textOf(clause.guard))] : [" if its node runs"]);
  return html(
    "tr",
    {},
    html("td", {}, verdict(clause, isGuarded)),
    html("td", {}, faint(isGuarded ? "requires" : verb)),
    html("td", {}, code(textOf(clause.condition)), where),
    html("td", {}, faint(because(clause))),
  );
}

export function showContract() {
  const [showInputs, showOutputs] = [abridged(byId("inputs"), MAX_ROWS), abridged(byId("outputs"), MAX_ROWS)];
  const showClauses = abridged(byId("clauses"), 3 * MAX_ROWS);
  const kinds = Object.entries({ requires: data.requirements, assumes: data.assumptions, guarded: data.guarded });
  const lines = kinds.flatMap(([verb, clauses]) =>
    clauses.map((clause) => /** @type {[string, Clause]} */ ([verb, clause])),
  );
  byId("no-clauses").hidden = lines.length > 0;
  watchIn(["contract"], [point], () => {
    showInputs(inputs, (value) => signatureRow(value, "input"));
    showOutputs(outputs, (value) => signatureRow(value, "output"));
    showClauses(lines, clauseRow);
  });
}
