// The panel about what is chosen: a value, a node or a box.

import { watch } from "#choices";
import { total } from "#cost";
import { detailsOf, gapLine, toneOf } from "#diagnostics";
import { abridged, badge, breakable, button, byId, code, faint, fill, html } from "#dom";
import { explanation } from "#explanation";
import { failingHolder, failingNode, typeNow } from "#failure";
import { grouped, plural } from "#format";
import { textOf } from "#formula";
import { amountOf } from "#graph/colours";
import { bodyOf, companionsOf, crossing, nodesIn } from "#graph/figures";
import { titleOf } from "#graph/labels";
import { current, visit } from "#graph/open";
import { link, linked } from "#links";
import { data, isExact, KINDS_OF_VALUES, nodeAt, sourceOf } from "#model";
import { byteCount, weight, withNumbers } from "#shapes";
import { chosen, point, view } from "#state";
import { failureLine } from "#verdict";

const MAX_LISTED = 6;

/**
 * @param {string} title
 * @param {Child} content
 */
const section = (title, content) => content && html("section", {}, html("h4", {}, title), content);

/**
 * @template T
 * @param {string} title
 * @param {T[]} items
 * @param {(item: T) => Child[]} render
 */
function list(title, items, render) {
  const container = html("ul", { class: "lines" });
  abridged(container, MAX_LISTED)(items, (item) => html("li", {}, render(item)));
  return section(title, items.length > 0 && container);
}

/** @param {Value} value */
const elements = ({ content }) => content && withNumbers({ pieces: ["= ", ...content], holds: point.value.isAccepted });

/** @param {Value} value */
const valueLine = (value) => [link(value, value.name), withNumbers(typeNow(value)), elements(value)];

/** @param {GraphNode} node */
const nodeLine = (node) => [faint(`${node.operator} `), link(node, node.name)];

/** @param {ModuleTree} module */
const moduleLine = (module) => module.parent && html("p", {}, faint("in "), link(module));

/** @param {Gap} gap */
const gapNotice = (gap) => html("p", { class: "notice doubtful" }, gapLine(gap));

/** @param {Value} value */
function aboutValue(value) {
  const kind = badge(KINDS_OF_VALUES[value.kind], isExact(value) ? "plain" : "doubtful");
  return [
    html(
      "p",
      { class: "notes" },
      faint(value.node ? "value" : sourceOf(value)),
      kind,
      byteCount(value) !== undefined && badge(weight(value), "plain"),
    ),
    withNumbers(typeNow(value)),
    elements(value),
    ...value.gaps.slice(0, MAX_LISTED).map(gapNotice),
    list("Made by", value.node ? [value.node] : [], nodeLine),
    list("Read by", value.readers, nodeLine),
    section("Where its sizes come from", explanation(value)),
    list("Drawn together with", companionsOf(current(), value), valueLine),
  ];
}

/** @param {Diagnostic} diagnostic */
const finding = (diagnostic) =>
  html(
    "div",
    { class: `notice ${toneOf(diagnostic)}` },
    html("strong", {}, linked(diagnostic.message)),
    detailsOf(diagnostic).slice(1),
  );

/** @param {Formula} flops */
function flopsLine(flops) {
  const [number, formula] = [total(point.value, [flops]), textOf(flops)];
  return html(
    "div",
    {},
    number !== undefined && html("p", {}, grouped(number)),
    String(number) !== formula && code(breakable(formula)),
  );
}

/** @param {GraphNode} node */
function aboutNode(node) {
  const [body, isHere] = [bodyOf(current(), node), (/** @type {{node: Site}} */ place) => nodeAt(place.node) === node];
  const clauses = [...data.requirements, ...data.assumptions, ...data.guarded].filter(isHere);
  return [
    html("p", { class: "notes" }, badge(node.operator, "plain"), body && link(body, "Go to its body")),
    moduleLine(node.module),
    [failingNode(), failingHolder()].includes(node) &&
      html("div", { class: point.value.breaksOnlyAssumptions ? "notice doubtful" : "notice bad" }, failureLine()),
    ...data.diagnostics.filter(isHere).map(finding),
    ...data.gaps.filter((gap) => isHere(gap) && gap.cause !== "error").map(gapNotice),
    list("Reads", node.operands, valueLine),
    list("Makes", node.results, valueLine),
    list("Attributes", node.attributes, (line) => [code(line)]),
    list("In the contract", clauses, ({ condition, reason }) => [code(textOf(condition)), " ", faint(linked(reason))]),
    section("FLOPs", node.flops !== undefined && flopsLine(node.flops)),
    section("Where its sizes come from", node.results.length === 1 && explanation(node.results[0])),
  ];
}

/** @param {Figure} box */
function aboutBox(box) {
  const [flops, memory] = [amountOf(box, "flops"), amountOf(box, "memory")];
  const [[entering, leaving], operators] = [crossing(box), Map.groupBy(nodesIn(box), ({ operator }) => operator)];
  return [
    html(
      "p",
      { class: "notes" },
      badge(plural(box.size, "node"), "plain"),
      flops && badge(`${flops} FLOPs`, "plain"),
      memory && badge(`${memory} written`, "plain"),
    ),
    moduleLine(box.kind === "module" ? (box.module.parent ?? box.module) : box.module),
    list("Reads", entering, valueLine),
    list("Makes", leaving, valueLine),
    list(
      "Operators",
      [...operators].sort(([, a], [, b]) => b.length - a.length),
      ([operator, members]) => [faint(`${members.length} × `), link(members[0], operator)],
    ),
  ];
}

function dismiss() {
  chosen.set(undefined);
  byId(view.value === "graph" ? "canvas" : "table").focus({ preventScroll: true });
}

export function showDetail() {
  watch([chosen, point, view], () => {
    const thing = chosen.value;
    byId("detail").hidden = !thing || !["graph", "values"].includes(view.value);
    if (!thing || byId("detail").hidden) return;
    const close = button("×", dismiss, "chip");
    close.ariaLabel = "Close";
    fill(
      byId("detail"),
      html(
        "div",
        { class: "heading" },
        html("h3", {}, breakable(thing.sort === "figure" ? titleOf(thing) : thing.path)),
        close,
      ),
      view.value !== "graph" &&
        html(
          "p",
          {},
          button("Show in the graph", () => visit(thing), "chip"),
        ),
      thing.sort === "value" ? aboutValue(thing) : thing.sort === "node" ? aboutNode(thing) : aboutBox(thing),
    );
  });
  watch([chosen], () => byId("detail").scrollTo(0, 0));
}
