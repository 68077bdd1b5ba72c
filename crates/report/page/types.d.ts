// The types that the scripts make of the data. Those of the data itself are in `data.d.ts`.

/** A type or a list as it prints. */
type Pieces = Piece[];

interface Value {
  /** Its name after its scope. */
  path: string;
  role: string;
  precision: string;
  type: Pieces;
  bytes: Formula;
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

type Child = Node | string | null | undefined | false;
