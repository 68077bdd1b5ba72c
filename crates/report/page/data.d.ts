// Generated from the types in `src/page`. Do not edit.

/**
 * An input size that has another name in formulas than in the model.
 */
type Alias = {
/**
 * The name in formulas.
 */
name: string,
/**
 * The name in the model.
 */
original: string, };

type BoxKind = "module" | "block" | "series" | number | { graph: string, };

/**
 * What a box is, its innermost module, its items, the values on each wire, and a position in `Data.layouts`.
 */
type BoxRow = [BoxKind, Module, Array<Item>, Array<Array<number>>, number];

type Caveat = { kind: string, reason: string, bound: boolean, count: number, node: Site, };

/**
 * A claim on the input sizes.
 */
type Checkpoint = { condition: Formula, guard: Formula | null,
/**
 * Otherwise it is assumed.
 */
is_required: boolean, node: number | null, reason: TextPlace,
/**
 * The nodes of the main graph that have run by then.
 */
step: number,
/**
 * The two sizes that it compares.
 */
sides: [Formula, Formula] | null,
/**
 * The types of the node's first operands.
 */
operands: Array<TypePlace>, };

type Clause = { condition: Formula | null, guard: Formula | null, reason: string, node: Site, };

type Cost = { matrix_flops: Formula, convolution_flops: Formula, elementwise_flops: Formula,
/**
 * In decimal, since it may be too large for a double.
 */
weight_bytes: string, peak_bytes: Formula, operators: Array<[string, Part]>,
/**
 * Without the modules in them.
 */
modules: Array<[Module, Part]>,
/**
 * Each node that has FLOPs, and those of one run of it.
 */
nodes: Array<[number, Formula]>,
/**
 * The nodes of which some FLOPs are left out.
 */
uncounted: Array<number>, caveats: Array<Caveat>,
/**
 * What the inputs hold, and then each amount that a step refers to.
 */
amounts: Array<Formula>, steps: Array<MemoryStep>,
/**
 * In decimal.
 */
parameters: string, flops: Formula, activation_bytes: Formula, };

/**
 * All that the page shows.
 */
type Data = {
/**
 * That of shapecheck.
 */
version: string,
/**
 * The options that the page was made with.
 */
choices: Array<string>, diagnostics: Array<Diagnostic>, cost: Cost | null, modules: Array<ModuleRow>, types: Array<Array<Piece>>, formulas: Array<Term>, texts: Array<string>,
/**
 * The model's path.
 */
model: string,
/**
 * Whether no diagnostic is an error.
 */
consistent: boolean,
/**
 * The names of the input sizes that are not pinned.
 */
input_sizes: Array<string>,
/**
 * The input sizes whose own names cannot stand in a formula.
 */
aliases: Array<Alias>,
/**
 * The size names that tie no axes together.
 */
dropped_names: Array<DroppedName>, requirements: Array<Clause>, assumptions: Array<Clause>, guarded: Array<Clause>,
/**
 * The bounds of the derived sizes and of the unknowns.
 */
limits: Array<Clause>,
/**
 * The input sizes that follow a formula of others until the reader sets them.
 */
derived: Array<[string, Formula]>,
/**
 * The requirements that `choices` break.
 */
broken: Array<Clause>, nearest: Array<Nearest>, unknowns: Array<Unknown>,
/**
 * The nodes that may fail though the contract is met.
 */
unchecked: Array<number>,
/**
 * Positions in `values`.
 */
inputs: Array<number>, outputs: Array<number>,
/**
 * All the values of the model, in the order in which it defines them.
 */
listing: Array<number>,
/**
 * The nodes of the main graph, in their order.
 */
main_nodes: Array<number>, values: Array<ValueRow>, nodes: Array<NodeRow>,
/**
 * The elements of small tensors.
 */
contents: Array<Array<Piece>>, origins: Array<OriginRow>, gaps: Array<Gap>, checkpoints: Array<Checkpoint>,
/**
 * Each value of the main graph whose type was another before the claims of later nodes, and that type.
 */
first_types: Array<[number, TypePlace]>,
/**
 * The boxes of the drawing without size arithmetic. Each comes after those in it, so the last is the main graph.
 */
plain_boxes: Array<BoxRow>,
/**
 * The same with it. Null if the model has none.
 */
full_boxes: Array<BoxRow> | null, layouts: Array<Layout>, };

type Diagnostic = { severity: string, code: string, message: string,
/**
 * The lines that the command prints below the message.
 */
details: Array<string>, node: Site,
/**
 * The other nodes that those lines name, in their order.
 */
related: Array<number>, };

/**
 * A size name of the model that ties no axes together.
 */
type DroppedName = {
/**
 * The name in the model.
 */
name: string,
/**
 * The names that its axes have instead.
 */
sizes: Array<string>, };

/**
 * A position in `Data.formulas`. The first is the anonymous unknown.
 */
type Formula = number;

type Gap = { cause: string, reason: string, advice: string, affected: number, input: string | null, node: Site, };

/**
 * The numbers are positions in `Data.nodes`, in the list of boxes, or in `Data.values`.
 */
type Item = { "box": number } | { "inputs": Array<number> } | { "outputs": Array<number> } | { "entry": Array<number> } | { "exit": Array<number> } | number;

/**
 * The cells of the items, and after them those of the lanes.
 */
type Layout = { rows: Array<number>, xs: Array<number>, routes: Array<Route>, };

/**
 * The bytes that a node of the main graph needs while it runs, and the change in the bytes held after it. Both are
 * positions in `Cost.amounts`.
 */
type MemoryStep = [number, number];

/**
 * A position in `Data.modules`. The first is the whole model.
 */
type Module = number;

/**
 * What a module's name adds to that of the module around it, and that module.
 */
type ModuleRow = [string, Module];

/**
 * The values of one size that work, next to one that is refused.
 */
type Nearest = {
/**
 * The size.
 */
name: string,
/**
 * The value that was chosen.
 */
refused: number | string,
/**
 * The nearest smaller value that works.
 */
below: number | string | null,
/**
 * The nearest larger value that works.
 */
above: number | string | null, };

/**
 * A name, a scope, an operator, its attributes, and a module. Then the positions in `values` of
 * the operands and of the results.
 */
type NodeRow = [string, TextPlace, TextPlace, Array<TextPlace>, Module, Array<number>, Array<number>];

/**
 * A size, the position of the value in which it first appears, its axis there, and the origins that it is made from.
 */
type OriginRow = [Formula, number, number | null, Array<number>];

/**
 * An operator, a module or the whole model.
 */
type Part = {
/**
 * In decimal.
 */
parameters: string, flops: Formula, activation_bytes: Formula, };

/**
 * A part of a type or of a list as it prints.
 */
type Piece = string | Formula;

/**
 * A wire's source, its targets, and the first cell of its lane. The lane has a cell in each row between the source and
 * the lowest target.
 */
type Route = [number, Array<number>, number];

/**
 * A position in `Data.nodes`, for what may be about no node.
 */
type Site = number | null;

/**
 * An operation, its operands, and how the whole is spelled. A term that is only a part of others has no spelling,
 * unless it is a number or a name.
 */
type Term = [string, Array<Formula>, string];

/**
 * A position in `Data.texts`.
 */
type TextPlace = number;

/**
 * A position in `Data.types`.
 */
type TypePlace = number;

type Unknown = { name: string, cause: string, reason: string, input: string | null, at_most: Formula | null, node: Site, };

/**
 * A name, a scope, a role, a precision, a type and its bytes. Then positions in `contents`, `origins` (for each axis)
 * and `gaps`.
 */
type ValueRow = [string, TextPlace, TextPlace, TextPlace, TypePlace, Formula, number | null, Array<number>, Array<number>];
