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

/**
 * The nodes of one operator for which a cost is not exact, for one reason.
 */
type Caveat = {
/**
 * The reason, as a name such as `no-cost`.
 */
kind: string,
/**
 * Whether the real cost may be lower. Otherwise something is left out.
 */
bound: boolean,
/**
 * The reason, for people.
 */
reason: string,
/**
 * The number of nodes.
 */
count: number,
/**
 * The node's name or, if it has none, its operator and first output. Null if there is no node.
 */
node: string | null,
/**
 * Its operator.
 */
operator: string | null,
/**
 * The subgraphs and functions around it, from the outermost.
 */
scope: Array<string>, };

type Clause = { condition: Formula | null, guard: Formula | null, reason: string,
/**
 * The node's name or, if it has none, its operator and first output. Null if there is no node.
 */
node: string | null,
/**
 * Its operator.
 */
operator: string | null,
/**
 * The subgraphs and functions around it, from the outermost.
 */
scope: Array<string>, };

type Cost = { matrix_flops: Formula, convolution_flops: Formula, elementwise_flops: Formula,
/**
 * In decimal, since it may be too large for a double.
 */
weight_bytes: string, peak_bytes: Formula, operators: Array<Part>, modules: Array<Part>, caveats: Array<Caveat>, values: ValueCounts, outputs: Array<Dependence>,
/**
 * What the inputs hold, and then each amount that a step refers to.
 */
amounts: Array<Formula>, steps: Array<MemoryStep>, name: string,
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
choices: Array<string>, diagnostics: Array<Diagnostic>, cost: Cost | null, formulas: Array<Term>, texts: Array<string>,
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
 * Positions in `values`.
 */
inputs: Array<number>, outputs: Array<number>, values: Array<ValueRow>, nodes: Array<NodeRow>, types: Array<TypeRow>,
/**
 * The elements of small tensors.
 */
contents: Array<Array<Piece>>, origins: Array<OriginRow>, gaps: Array<Gap>, };

/**
 * An output, and what its shape depends on.
 */
type Dependence = {
/**
 * The output's name.
 */
name: string,
/**
 * The names of the sizes.
 */
depends_on: Array<string>, };

type Diagnostic = { severity: string, code: string, message: string,
/**
 * The lines that the command prints below the message.
 */
details: Array<string>, };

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

type Gap = { reason: string, advice: string, affected: number, input: string | null,
/**
 * The node's name or, if it has none, its operator and first output. Null if there is no node.
 */
node: string | null,
/**
 * Its operator.
 */
operator: string | null,
/**
 * The subgraphs and functions around it, from the outermost.
 */
scope: Array<string>, };

/**
 * A node of the main graph, the bytes that it needs while it runs, and the change in the bytes held after it. The
 * latter two are positions in `Cost.amounts`.
 */
type MemoryStep = [TextPlace, number, number];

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
 * A name, an operator, a module, and the positions in `values` of the operands and of the results.
 */
type NodeRow = [TextPlace, TextPlace, TextPlace, Array<number>, Array<number>];

/**
 * A size, the position of the value in which it first appears, its axis there, and the origins that it is made from.
 */
type OriginRow = [Formula, number, number | null, Array<number>];

/**
 * An operator, a module or the whole model.
 */
type Part = { name: string,
/**
 * In decimal.
 */
parameters: string, flops: Formula, activation_bytes: Formula, };

/**
 * A part of a type or of a list as it prints.
 */
type Piece = string | Formula;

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
 * A type as it prints, and the bytes of a value that has it.
 */
type TypeRow = [Array<Piece>, Formula];

type Unknown = { name: string, reason: string, input: string | null, at_most: Formula | null,
/**
 * The node's name or, if it has none, its operator and first output. Null if there is no node.
 */
node: string | null,
/**
 * Its operator.
 */
operator: string | null,
/**
 * The subgraphs and functions around it, from the outermost.
 */
scope: Array<string>, };

/**
 * How many computed values have each kind of shape.
 */
type ValueCounts = {
/**
 * Those whose sizes are numbers.
 */
static: number,
/**
 * Those whose sizes are formulas of the input sizes.
 */
symbolic: number,
/**
 * Those whose sizes depend on an unknown.
 */
dependent: number,
/**
 * Those of unknown rank or element type.
 */
partial: number, };

/**
 * A name, a scope, a role and a precision. Then positions in `types`, `contents`, `origins` (for each axis) and `gaps`.
 */
type ValueRow = [string, TextPlace, TextPlace, TextPlace, number, number | null, Array<number>, Array<number>];
