// The data that `data.rs` and `graph.rs` put in the page. It is private to the page, and is no stored format.

/** An integer, or a formula. An integer too large for a double is text as well. */
type Amount = number | string;

/** A position in `Data.texts`. */
type TextPlace = number;

/** A type or a list as it prints: literal text, and sizes. */
type Pieces = (string | TextPlace)[];

interface Located {
  node: string | null;
  operator: string | null;
  scope: string[];
}

interface Clause extends Located {
  condition: string | null;
  guard: string | null;
  reason: string;
}

interface Diagnostic {
  severity: string;
  code: string;
  message: string;
  details: string[];
}

interface Unknown extends Located {
  name: string;
  reason: string;
  input: string | null;
  at_least: Amount | null;
  at_most: Amount | null;
}

interface Gap extends Located {
  reason: string;
  advice: string;
  affected: number;
  input: string | null;
}

interface Work {
  parameters: Amount;
  flops: Amount;
  matrix_flops: Amount;
  convolution_flops: Amount;
  elementwise_flops: Amount;
  activation_bytes: Amount;
}

interface Part extends Work {
  name: string;
}

interface Caveat extends Located {
  kind: string;
  bound: boolean;
  reason: string;
  count: number;
}

interface Cost extends Work {
  weight_bytes: Amount;
  peak_bytes: Amount;
  operators: Part[];
  modules: Part[];
  caveats: Caveat[];
  unknowns: { name: string }[];
  values: { static: number; symbolic: number; dependent: number; partial: number };
  outputs: { name: string; depends_on: string[] }[];
  /** What the inputs hold, and then each amount that a step refers to. */
  amounts: string[];
  steps: [node: TextPlace, needs: number, change: number][];
}

interface Data {
  model: string;
  version: string;
  consistent: boolean;
  choices: string[];
  input_sizes: string[];
  aliases: { name: string; original: string }[];
  requirements: Clause[];
  assumptions: Clause[];
  guarded: Clause[];
  /** The requirements that `choices` break. */
  broken: Clause[];
  nearest: { name: string; refused: Amount; below: Amount | null; above: Amount | null }[];
  diagnostics: Diagnostic[];
  unknowns: Unknown[];
  cost: Cost | null;
  inputs: number[];
  outputs: number[];
  values: [
    name: string,
    scope: TextPlace,
    role: TextPlace,
    precision: TextPlace,
    type: number,
    content: number | null,
    origins: number[],
    gaps: number[],
  ][];
  nodes: [name: TextPlace, operator: TextPlace, module: TextPlace, operands: number[], results: number[]][];
  types: [pieces: Pieces, bytes: TextPlace][];
  contents: Pieces[];
  origins: [size: TextPlace, value: number, axis: number | null, from: number[]][];
  gaps: Gap[];
  texts: string[];
}

interface Value {
  /** Its name after its scope. */
  path: string;
  role: string;
  precision: string;
  type: Pieces;
  bytes: string;
  content: Pieces | undefined;
  /** For each axis, a position in `Data.origins`. */
  origins: number[];
  gaps: Gap[];
  isOutput: boolean;
  node: GraphNode | undefined;
  readers: GraphNode[];
}

interface GraphNode {
  name: string;
  operator: string;
  module: string;
  operands: Value[];
  results: Value[];
}

/** The value of a name, if it has one. */
type Lookup = (name: string) => bigint | undefined;

/** A formula's value. It has none if a name lacks one, or on a division by zero. True is 1 and false is 0. */
type Evaluator = (lookup: Lookup) => bigint | undefined;

type Child = Node | string | null | undefined | false;
