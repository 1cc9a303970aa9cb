// Decides which cards, rows and wires are shown.
import { type Card, type Direction, type Model, type Path, type Row, type Wire, directions, follow, isHead, isKey } from "./model";

/** What the user has chosen. It holds only IDs, and so outlives a model. */
export interface Choices {
  roots: string[];
  depth: Record<Direction, number>;
  included: Set<string>;
  unfolded: Set<string>;
  picked: string | undefined;
  filters: boolean;
}

/** The neighbours of a card that are not shown. */
export interface Beyond {
  ids: string[];
  /** They are those to which the lit path goes on. */
  lit: boolean;
}

export interface ShownCard {
  card: Card;
  columns: Row[];
  /** The last line folds or unfolds the rest. */
  fold: "folded" | "unfolded" | undefined;
  root: boolean;
  beyond: Record<Direction, Beyond>;
}

export interface Scene {
  model: Model;
  cards: Map<Card, ShownCard>;
  /** The wires that the layout rests on. Most do not depend on what is picked, so picking moves little. */
  structure: Wire[];
  wires: Wire[];
  picked: Row | undefined;
  lit: Path | undefined;
  /** The roots' own lineage. */
  base: Path;
  cut: boolean;
}

const anyDepth = { up: Infinity, down: Infinity };
const mostLitColumns = 30;

/** The more cards there are, the fewer columns each shows unasked. */
function columnBudget(cards: number): number {
  return cards <= 6 ? 16 : cards <= 12 ? 8 : 0;
}

export function compose(model: Model, choices: Choices): Scene {
  const wanted = (wire: Wire) => choices.filters || wire.data.kind !== "filter";
  const roots = model.find(choices.roots);
  const reached = follow(roots, choices.depth, wanted);
  const shown = new Set([...reached.rows, ...model.find(choices.included)].map((row) => row.card));
  const inside = (wire: Wire) => wanted(wire) && shown.has(wire.ends.up.card) && shown.has(wire.ends.down.card);

  const base = follow(roots, anyDepth, inside);
  const picked = model.find(choices.picked ? [choices.picked] : []).find((row) => shown.has(row.card));
  const lit = picked && follow([picked], anyDepth, inside);
  const between = model.wires.filter(inside);

  const onBase = new Set([...base.rows].map((row) => row.card));
  const showsAllWires = (card: Card) => choices.unfolded.has(card.id) || !onBase.has(card);
  const wires = between.filter(
    (wire) => base.wires.has(wire) || lit?.wires.has(wire) || showsAllWires(wire.ends.up.card) || showsAllWires(wire.ends.down.card),
  );
  const wired = new Set(wires.flatMap((wire) => [wire.ends.up, wire.ends.down]));

  const beyond = (card: Card, direction: Direction): Beyond => {
    const hidden = (rows: Row[]) => {
      const sent = rows.flatMap((row) => row.wires[direction].filter(wanted).map((wire) => wire.ends[direction].card));
      const unsent = rows.flatMap((row) => row.data[direction] ?? []).flatMap((index) => model.data.outside[index] ?? []);
      return [...new Set([...sent.filter((other) => !shown.has(other)).map((other) => other.id), ...unsent])];
    };
    const onPath = hidden(card.rows.filter((row) => lit?.through[direction].has(row)));
    return onPath.length > 0 ? { ids: onPath, lit: true } : { ids: hidden(card.rows), lit: false };
  };

  const cards = new Map<Card, ShownCard>();
  for (const card of model.cards.filter((candidate) => shown.has(candidate))) {
    const root = roots.some((row) => row.card === card);
    const budget = root && roots.length === 1 ? mostLitColumns : columnBudget(shown.size);
    const litColumns = picked && !isHead(picked) ? card.columns.filter((row) => lit?.rows.has(row)) : [];
    const takingPart = card.columns.filter((row) => (onBase.has(card) ? base.rows : wired).has(row));
    const kept = new Set([picked, ...litColumns.slice(0, mostLitColumns), ...takingPart.slice(0, budget)]);
    const few = card.columns.filter((row) => kept.has(row));
    // Folding one column away would save no room.
    const folds = card.columns.length - few.length > (few.length > 0 ? 1 : 0);
    const unfolded = choices.unfolded.has(card.id);
    cards.set(card, {
      card,
      root,
      columns: folds && !unfolded ? few : card.columns,
      fold: !folds ? undefined : unfolded ? "unfolded" : "folded",
      beyond: { up: beyond(card, "up"), down: beyond(card, "down") },
    });
  }
  const drawn = [...new Set([...withoutImplied(wires, model), ...withoutImplied([...(lit?.wires ?? [])], model)])];
  const structure = [...between.filter((wire) => !isKey(wire)), ...wires.filter(isKey)];
  return { model, cards, structure, wires: drawn, picked, lit, base, cut: isCut(model, choices, wanted) };
}

/** Of the wires between two cards, keeps those that say most: data between columns, or else how the whole cards relate. */
function withoutImplied(wires: Wire[], model: Model): Wire[] {
  const telling = ({ ends, data }: Wire) => (isHead(ends.up) && isHead(ends.down) ? 1 : data.kind === "reference" ? 0 : 2);
  const pair = ({ ends: { up, down } }: Wire) => Math.min(model.pair(up.card, down.card), model.pair(down.card, up.card));
  const best = new Map<number, number>();
  for (const wire of wires) {
    best.set(pair(wire), Math.max(best.get(pair(wire)) ?? 0, telling(wire)));
  }
  return wires.filter((wire) => telling(wire) === best.get(pair(wire)));
}

/** Reports whether the server's limit kept out any card that the choices ask for. */
function isCut(model: Model, { roots, depth, included }: Choices, wanted: (wire: Wire) => boolean): boolean {
  if (!model.data.cutAt) {
    return false;
  }
  const { through } = follow(model.find(roots), { up: depth.up - 1, down: depth.down - 1 }, wanted);
  const lacks = (direction: Direction) => depth[direction] > 0 && [...through[direction]].some((row) => row.data[direction]);
  return directions.some(lacks) || model.data.outside.some((id) => included.has(id));
}

/** A writer depends on its table, but is drawn before it, as data flows. */
export function drawnEnds(wire: Wire): [from: Row, to: Row] {
  const { up, down } = wire.ends;
  return wire.data.writes ? [down, up] : [up, down];
}
