// What `forge/graph` takes and answers. encode.go writes it.

export interface Position {
  line: number;
  character: number;
}

export interface Cursor {
  textDocument: { uri: string };
  position: Position;
}

export interface Query {
  /** Without these, the roots are what is at the cursor. */
  roots?: string[];
  up: number;
  down: number;
  include?: string[];
}

/** An index into `files`, and a range counted from 0. */
export type Place = [file: number, line: number, character: number, endLine: number, endCharacter: number];

export interface RowData {
  /** A column's full ID is its card's followed by this. */
  id: string;
  name: string;
  type?: string;
  comment?: string;
  at?: Place;
  expressions?: string[];
  /** It may have more inputs than are known. */
  unresolved?: boolean;
  /** It is used, but was dropped or never there. */
  missing?: boolean;
  /** Its neighbours that were not sent, as indexes into `outside`. */
  up?: number[];
  down?: number[];
}

export interface CardData extends RowData {
  kind: string;
  schema?: string;
  version?: string;
  artifact?: boolean;
  undefined?: boolean;
  /** It may have more columns than those listed. */
  open?: boolean;
  columns?: RowData[];
  /** The first few of the `gapCount` places that may use it, although that cannot be proved. */
  gaps?: { reason?: string; at: Place }[];
  gapCount?: number;
}

export type WireKind = "value" | "filter" | "reference";

export interface WireData {
  /** Rows are numbered through all the cards: a card itself, then its columns. */
  from: number;
  to: number;
  kind: WireKind;
  via: string[];
  status?: "inferred" | "unresolved";
  /** The dependent only stores into its dependency. */
  writes?: boolean;
  /** A trace in that direction takes this wire, but goes no further. */
  stopsUp?: boolean;
  stopsDown?: boolean;
}

export interface GraphData {
  roots: string[];
  up: number;
  down: number;
  cards: CardData[];
  wires: WireData[];
  files: { path: string; uri: string }[];
  /** The IDs of neighbouring cards, for a later query's `include`. */
  outside: string[];
  /** The limit on cards, if it left some out. */
  cutAt?: number;
}
