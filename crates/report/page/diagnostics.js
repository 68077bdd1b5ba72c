// The errors and warnings, and why chosen sizes were refused.

import { abridged, badge, byId, code, faint, fill, html } from "#dom";
import { plural, site } from "#format";
import { textOf } from "#formula";
import { data } from "#model";

/** @param {Diagnostic} diagnostic */
function entry({ severity, code: name, message, details }) {
  const tone = severity === "error" ? "bad" : severity === "warning" ? "doubtful" : "plain";
  const summary = html("summary", {}, badge(severity, tone), ` ${message} `, faint(name));
  const text = details.length > 0 && html("pre", {}, details.join("\n"));
  return html("li", {}, html("details", { open: severity === "error" }, summary, text));
}

function rejection() {
  const broken = data.broken.map((clause) =>
    html("p", {}, "It requires ", code(textOf(clause.condition)), " ", faint(`${site(clause)}: ${clause.reason}`)),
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
  fill(
    byId("status"),
    data.consistent ? badge("consistent", "good") : badge(plural(error.length, "error"), "bad"),
    warning.length > 0 && badge(plural(warning.length, "warning"), "doubtful"),
  );
  byId("diagnostics").hidden = data.diagnostics.length === 0;
  fill(byId("rejection"), rejection());
  abridged(byId("findings"), 3)([...error, ...warning, ...note], entry);
}
