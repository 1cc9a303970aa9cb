import type { CardData, GraphData, Place, Position, RowData, WireData } from "./data";

export type Direction = "up" | "down";
export const directions = ["up", "down"] as const;

/** A column, or a card as a whole. */
export interface Row {
  id: string;
  data: RowData;
  card: Card;
  wires: Record<Direction, Wire[]>;
}

export interface Wire {
  data: WireData;
  /** The dependency and the dependent. */
  ends: Record<Direction, Row>;
}

export class Card {
  readonly head: Row;
  readonly columns: Row[];
  readonly rows: Row[];

  constructor(
    readonly data: CardData,
    readonly index: number,
  ) {
    const row = (id: string, rowData: RowData): Row => ({ id, data: rowData, card: this, wires: { up: [], down: [] } });
    this.head = row(data.id, data);
    this.columns = (data.columns ?? []).map((column) => row(data.id + column.id, column));
    this.rows = [this.head, ...this.columns];
  }

  get id(): string {
    return this.data.id;
  }
}

export const isHead = (row: Row): boolean => row === row.card.head;

export function fullName(row: Row): string {
  const { name, artifact } = row.card.data;
  return isHead(row) ? name : name + (artifact ? "#" : ".") + row.data.name;
}

/** The name without its schema. */
export function shortName(row: Row): string {
  const { schema } = row.card.data;
  return fullName(row).slice(schema === undefined ? 0 : schema.length + 1);
}

export interface Source {
  path: string;
  uri: string;
  range: { start: Position; end: Position };
}

/** One answer of the server, with its numbers turned into references. */
export class Model {
  readonly cards: Card[];
  readonly rows: Map<string, Row>;
  readonly wires: Wire[] = [];

  constructor(readonly data: GraphData) {
    this.cards = data.cards.map((card, index) => new Card(card, index));
    const numbered = this.cards.flatMap((card) => card.rows);
    this.rows = new Map(numbered.map((row) => [row.id, row]));
    for (const wireData of data.wires) {
      const [up, down] = [numbered[wireData.from], numbered[wireData.to]];
      if (up && down) {
        const wire = { data: wireData, ends: { up, down } };
        up.wires.down.push(wire);
        down.wires.up.push(wire);
        this.wires.push(wire);
      }
    }
  }

  /** A number for an ordered pair of cards. */
  pair(from: Card, to: Card): number {
    return from.index * this.cards.length + to.index;
  }

  find(ids: Iterable<string>): Row[] {
    return [...ids].flatMap((id) => this.rows.get(id) ?? []);
  }

  source(place: Place | undefined): Source | undefined {
    const file = place && this.data.files[place[0]];
    return file && { ...file, range: { start: { line: place[1], character: place[2] }, end: { line: place[3], character: place[4] } } };
  }
}

export interface Path {
  rows: Set<Row>;
  wires: Set<Wire>;
  /** The rows from which the path goes on, or would if it were allowed to. */
  through: Record<Direction, Set<Row>>;
}

/** A foreign key carries no data, and following them all would bring in the whole schema. */
export const isKey = ({ data }: Wire): boolean => data.via.every((via) => via === "foreign key");

/** Follows the wires that the server sent, as far as each says that a trace goes. */
export function follow(starts: Row[], depth: Record<Direction, number>, admits: (wire: Wire) => boolean): Path {
  const first = starts.flatMap((row) => (isHead(row) ? row.card.rows : [row]));
  const path: Path = { rows: new Set(first), wires: new Set(), through: { up: new Set(first), down: new Set(first) } };
  const take = (wire: Wire) => {
    path.wires.add(wire);
    path.rows.add(wire.ends.up).add(wire.ends.down);
  };
  for (const direction of directions) {
    const seen = path.through[direction];
    for (let frontier = first, step = 0; frontier.length > 0 && step < depth[direction]; step++) {
      const wires = frontier.flatMap((row) => row.wires[direction]).filter((wire) => admits(wire) && (step === 0 || !isKey(wire)));
      frontier = [];
      for (const wire of wires) {
        take(wire);
        const next = wire.ends[direction];
        const stops = direction === "up" ? wire.data.stopsUp : wire.data.stopsDown;
        if (!stops && !isKey(wire) && !seen.has(next)) {
          seen.add(next);
          frontier.push(next);
        }
      }
    }
  }
  // What filters, joins or groups a column's rows is wired to its card.
  for (const row of depth.up > 0 ? starts : []) {
    row.card.head.wires.up.filter((wire) => wire.data.kind === "filter" && !isHead(wire.ends.up) && admits(wire)).forEach(take);
  }
  return path;
}
