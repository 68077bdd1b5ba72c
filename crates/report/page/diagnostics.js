// The errors and warnings, the root causes of what is unknown, and why the sizes of the command were refused.

import { abridged, badge, button, byId, code, faint, fill, html } from "#dom";
import { grouped, plural } from "#format";
import { textOf } from "#formula";
import { because, linked, site } from "#links";
import { data, KINDS_OF_VALUES, listing, nodeAt, nodes } from "#model";
import { view, watchIn } from "#state";

const MAX_LISTED = 12;

/** @param {Diagnostic} diagnostic */
export const toneOf = ({ severity }) => (severity === "error" ? "bad" : severity === "warning" ? "doubtful" : "plain");

/**
 * The lines below a message. Those that start with an arrow name its own node and then the related ones, in order.
 * @param {Diagnostic} diagnostic
 */
export function detailsOf({ details, node, related }) {
  const own = nodeAt(node);
  const named = [...(own ? [own] : []), ...related.map((place) => nodes[place])];
  return details.map((line) => {
    const about = line.startsWith("  --> ") ? named.splice(0, 1) : (own?.operands ?? []);
    return html("p", { class: "line" }, linked(line.trim().replace(/ {2,}/g, "   "), about));
  });
}

/** @param {Diagnostic} diagnostic */
function entry(diagnostic) {
  const { severity, code: name, message } = diagnostic;
  const heading = html("p", {}, badge(severity, toneOf(diagnostic)), " ", linked(message), " ", faint(name));
  return html("li", {}, heading, detailsOf(diagnostic));
}

/** @param {Gap} gap */
export const gapLine = (gap) => [
  html("strong", {}, gap.reason),
  ", at ",
  ...site(gap),
  `, which affects ${plural(gap.affected, "value")}. `,
  faint(`Advice: ${gap.advice}.`),
];

/** @param {Gap} gap */
function causeRow(gap) {
  const cells = [[plural(gap.affected, "value")], [gap.reason], site(gap)];
  return html(
    "tr",
    {},
    cells.map((cell) => html("td", {}, cell)),
  );
}

function showCauses() {
  const computed = listing.filter(({ role }) => role !== "constant");
  const kinds = Map.groupBy(computed, ({ kind }) => kind);
  const counts = Object.entries(KINDS_OF_VALUES).filter(([kind]) => kinds.has(kind));
  fill(
    byId("census"),
    counts.map(([kind, words]) => html("li", {}, faint(`${words}: `), grouped(kinds.get(kind)?.length ?? 0))),
  );
  abridged(byId("causes"), MAX_LISTED)(data.gaps, causeRow);
  const advice = new Map(data.gaps.map(({ reason, advice }) => [reason, advice]));
  const lines = [...advice].map(([reason, text]) => html("li", {}, html("strong", {}, reason), faint(`: ${text}.`)));
  fill(byId("advice"), lines, lines.length === 0 && html("li", {}, faint("The input sizes tell every shape.")));
}

function rejection() {
  const broken = data.broken.map((clause) =>
    html("p", {}, "It requires ", code(textOf(clause.condition)), " ", faint(because(clause))),
  );
  const nearest = data.nearest.map(({ name, refused, below, above }) => {
    const others = [below, above].filter((size) => size !== null).join(" and ");
    return html("p", {}, code(name), ` is ${refused}`, others && `; nearest that work: ${others}`);
  });
  const heading = html("strong", {}, "The model does not run at the sizes that this report was made with");
  return broken.length > 0 && html("div", { class: "notice bad" }, heading, broken, nearest);
}

export function showDiagnostics() {
  const { error = [], warning = [], note = [] } = Object.groupBy(data.diagnostics, ({ severity }) => severity);
  /** @param {string} label @param {string} tone */
  const status = (label, tone) => button(label, () => view.set("diagnostics"), `badge ${tone}`);
  fill(
    byId("status"),
    data.consistent ? status("consistent", "good") : status(plural(error.length, "error"), "bad"),
    warning.length > 0 && status(plural(warning.length, "warning"), "doubtful"),
  );
  fill(byId("rejection"), rejection());
  watchIn(["diagnostics"], [], () => {
    abridged(byId("findings"), MAX_LISTED)([...error, ...warning, ...note], entry);
    if (data.diagnostics.length === 0)
      fill(byId("findings"), html("li", {}, faint("There is no error and no warning.")));
    showCauses();
  });
}
