// The types that the scripts make of the data. Those of the data itself are in `data.d.ts`.

/** A type or a list as it prints. */
type Pieces = Piece[];

interface Value {
  sort: "value";
  name: string;
  /** Its name after its scope. */
  path: string;
  isInMainGraph: boolean;
  role: string;
  /** Its precision or, if it depends on an unknown, the sort of that unknown. */
  kind: string;
  type: Pieces;
  bytes: Formula;
  content: Pieces | undefined;
  /** For each axis, a position in `Data.origins`. */
  origins: number[];
  gaps: Gap[];
  node: GraphNode | undefined;
  readers: GraphNode[];
}

interface GraphNode {
  sort: "node";
  name: string;
  /** Its name and its scope, as the command prints them. */
  path: string;
  operator: string;
  attributes: string[];
  module: ModuleTree;
  operands: Value[];
  results: Value[];
  /** Its position among the nodes of the main graph, if it is one. */
  step: number | undefined;
  flops: Formula | undefined;
}

interface ModuleTree {
  sort: "module";
  name: string;
  /** The last part of its name. */
  label: string;
  parent: ModuleTree | undefined;
  children: ModuleTree[];
  /** Without those of the modules in it. */
  nodes: GraphNode[];
  cost: Part | undefined;
}

/** What the graph draws: a node, a box of items, or values at the edge of a box. */
interface Figure {
  sort: "figure";
  kind: "node" | "holder" | "module" | "block" | "series" | "graph" | "inputs" | "outputs" | "entry" | "exit";
  parent: Figure | undefined;
  /** For a box, its position in the list of boxes. */
  place: number;
  /** The name of a graph. */
  name: string;
  module: ModuleTree;
  node: GraphNode | undefined;
  values: Value[];
  items: Figure[];
  wires: Wire[];
  layout: Layout | undefined;
  /** The nodes in it, at any depth. */
  size: number;
}

interface Wire {
  values: Value[];
  /** Positions among the items of its box. */
  source: number;
  targets: number[];
  /** The first cell of its lane. */
  lane: number;
}

/** What the reader can choose. */
type Thing = Value | GraphNode | Figure;

interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** The value of a name, if it has one. */
type Lookup = (name: string) => bigint | undefined;

type Child = Node | string | null | undefined | false;
