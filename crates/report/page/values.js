// The table of values, with its search.

import { bind, bindBox, flag, settle, word } from "#choices";
import { byId, control, fill, html } from "#dom";
import { grouped, plural } from "#format";
import { visit } from "#graph/open";
import { KINDS_OF_VALUES, listing, sourceOf } from "#model";
import { byteCount, plain, typeCells, weight } from "#shapes";
import { chosen, point, query, view, watchIn } from "#state";
import { Table } from "#table";

/** @type {string[] | undefined} */
let haystacks;

/**
 * The values that have every word in their name, type, operator, node or module. Constants must be asked for. The word
 * `op:Conv` finds what that operator makes, and not what a ConvTranspose does.
 * @param {string} text
 * @param {string} kind
 */
function search(text, kind) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  /** @param {Value} value */
  const isOfKind = (value) => {
    if (value.role === "constant") return kind === value.role || (!kind && words.length > 0);
    return !kind || kind === value.kind;
  };
  if (words.length === 0) return listing.filter(isOfKind);
  haystacks ??= listing.map((value) =>
    [value.path, plain(value.type), value.node?.name, value.node?.module.name, `op:${sourceOf(value)} `]
      .join(" ")
      .toLowerCase(),
  );
  const needles = words.map((word) => (word.startsWith("op:") ? ` ${word} ` : word));
  return listing.filter(
    (value, place) => isOfKind(value) && needles.every((word) => haystacks?.[place].includes(word)),
  );
}

/**
 * What has no number may be the largest, and comes first.
 * @param {Value[]} found
 */
function largestFirst(found) {
  const weighed = found.map((value) => ({ value, bytes: Number(byteCount(value) ?? Number.MAX_VALUE) }));
  return weighed.sort((a, b) => b.bytes - a.bytes).map(({ value }) => value);
}

/** @param {Value} value */
const cells = (value) => [
  html("span", { class: "name", title: value.path }, html("bdi", {}, value.path)),
  html("span", { class: "faint" }, sourceOf(value)),
  ...typeCells(value),
  html("span", { class: "number" }, weight(value)),
];

/** @param {Table<Value>} table */
function showSearch(table) {
  const field = control("search", HTMLInputElement);
  field.addEventListener("input", () => view.set("values", field.id));
  bind(field, query);
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    view.set("values", field.id);
    settle();
    table.go(0);
    table.port.focus();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === field || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    field.focus();
    field.select();
  });
}

export function showValues() {
  const kinds = Object.entries({ "": "Any kind", ...KINDS_OF_VALUES, constant: "constant" });
  const [kind, isSorted] = [
    word(
      "kind",
      kinds.map(([key]) => key),
    ),
    flag("largest"),
  ];
  const options = kinds.map(([key, words]) => html("option", { value: key }, words));
  bind(fill(control("kind", HTMLSelectElement), options), kind);
  bindBox(control("largest", HTMLInputElement), isSorted);
  const table = new Table(byId("table"), cells, (value) => chosen.set(value, "table"), visit);
  showSearch(table);
  let found = listing;
  watchIn(["values"], [query, kind, isSorted], () => {
    found = search(query.value, kind.value);
    table.port.scrollTop = 0;
    fill(byId("found"), `${grouped(found.length)} of ${plural(listing.length, "value")}`);
  });
  watchIn(["values"], [query, kind, isSorted, point, chosen, view], () => {
    const thing = chosen.value;
    const current = thing?.sort === "node" ? thing.results[0] : thing?.sort === "value" ? thing : undefined;
    table.show(isSorted.value ? largestFirst(found) : found, current);
  });
  watchIn(["values"], [chosen], () => table.reveal());
}
