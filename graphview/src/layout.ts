import { Graph, layout, type EdgeLabel, type GraphLabel, type NodeLabel } from "@dagrejs/dagre";
import { widest } from "./dom";
import { type Box, enclosing } from "./geometry";
import { type Card, type Row, type Wire, isHead } from "./model";
import { type Scene, type ShownCard, drawnEnds } from "./scene";
import { type Spring, settle } from "./settle";
import { headingOf } from "./wording";

export const size = { head: 46, row: 24, foot: 5 };

export const pairKey = (from: Card, to: Card): string => `${from.id} ${to.id}`;

/** All cards share one width: that of the longest names, with the room that cards.css takes around them. */
function cardWidth({ cards, base }: Scene): number {
  const shown = [...cards.keys()];
  const headings = shown.map(headingOf);
  const columns = shown.flatMap((card) => card.columns.filter((row) => base.rows.has(row)));
  const needed = Math.max(
    76 + widest(headings.map(({ title }) => title), "600 13px"),
    88 + widest(headings.map(({ context }) => context), "10.5px"),
    80 + widest(columns.map((row) => row.data.name), "500 12.5px"),
  );
  return Math.min(Math.max(2 * Math.ceil(needed / 2), 176), 256);
}

/** Few wires with no labels need little room, and an editor's panel has little. */
function rankGap(links: Link[]): number {
  const labelled = links.some(({ wires }) => wires.some(({ data }) => data.kind === "reference"));
  return links.length > 10 || labelled ? 96 : 56;
}

function heightOf(shown: ShownCard): number {
  const lines = shown.columns.length + (shown.fold ? 1 : 0);
  return size.head + (shown.columns.length > 0 ? lines * size.row + 2 * size.foot : 0);
}

/** Dagre's ranks and order: of the cards, and of the lanes in which links pass a rank. Lanes have no height. */
interface Plan {
  key: string;
  cards: Map<string, Box>;
  lanes: Map<string, Box[]>;
}

export class Layout {
  readonly cards: Map<string, Box>;
  readonly lanes: Map<string, Box[]>;
  readonly bounds: Box;
  private readonly plan: Plan;

  /** While the cards and their links stay the same, so does the previous layout's order. */
  constructor(
    readonly scene: Scene,
    previous?: Layout,
  ) {
    const links = linksOf(scene);
    const key = [...[...scene.cards.keys()].map((card) => card.id).sort(), ...[...links.keys()].sort()].join();
    this.plan = previous?.plan.key === key ? previous.plan : arrange(scene, links, key);
    ({ cards: this.cards, lanes: this.lanes } = structuredClone(this.plan));
    for (const shown of scene.cards.values()) {
      this.box(shown.card).height = heightOf(shown);
    }
    const boxes = [...this.cards.values(), ...[...this.lanes.values()].flat()];
    settle(boxes, [...links].flatMap(([pair, link]) => this.springs(link, this.lanes.get(pair) ?? [])));
    this.bounds = enclosing(boxes);
  }

  /** A link pulls the middle of its wires level, from one card through its lanes to the other. */
  private springs({ from, to, wires, weight }: Link, lanes: Box[]): Spring[] {
    const port = (card: Card, end: 0 | 1) => {
      const middles = wires.map((wire) => this.line(drawnEnds(wire)[end])).map((line) => line.y + line.height / 2);
      return { box: this.box(card), offset: middles.reduce((sum, y) => sum + y, 0) / middles.length - this.box(card).y };
    };
    let last = port(from, 0);
    return [...lanes.map((box) => ({ box, offset: 0 })), port(to, 1)].map((next): Spring => {
      const ends: Spring["ends"] = [last, next];
      last = next;
      return { ends, weight };
    });
  }

  box(card: Card): Box {
    const box = this.cards.get(card.id);
    if (!box) {
      throw new Error(`${card.data.name} is not shown`);
    }
    return box;
  }

  /** The line of a row. A folded column is on the line that unfolds it. */
  line(row: Row): Box {
    const { x, y, width } = this.box(row.card);
    const columns = this.scene.cards.get(row.card)?.columns ?? [];
    if (isHead(row) || columns.length === 0) {
      return { x, y, width, height: size.head };
    }
    const index = columns.indexOf(row);
    return { x, y: y + size.head + size.foot + (index < 0 ? columns.length : index) * size.row, width, height: size.row };
  }
}

interface Link {
  from: Card;
  to: Card;
  weight: number;
  /** Those of its wires that have its weight. */
  wires: Wire[];
}

/** Returns a link for each pair of wired cards. Where wires run both ways, data outweighs references. */
function linksOf({ model, structure, base }: Scene): Map<string, Link> {
  const links = new Map<number, Link>();
  for (const wire of structure) {
    const [{ card: from }, { card: to }] = drawnEnds(wire);
    const weight = (wire.data.kind === "value" ? 3 : 1) + (base.wires.has(wire) ? 1 : 0);
    const link = links.get(model.pair(from, to));
    if (link?.weight === weight) {
      link.wires.push(wire);
    } else if (from !== to && weight > (link?.weight ?? 0)) {
      links.set(model.pair(from, to), { from, to, weight, wires: [wire] });
    }
  }
  const kept = [...links.values()].filter(({ from, to, weight }) => (links.get(model.pair(to, from))?.weight ?? 0) <= weight + 1);
  return new Map(kept.map((link) => [pairKey(link.from, link.to), link]));
}

function arrange(scene: Scene, links: Map<string, Link>, key: string): Plan {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ rankdir: "LR", ranksep: rankGap([...links.values()]) });
  const width = cardWidth(scene);
  for (const shown of scene.cards.values()) {
    graph.setNode(shown.card.id, { width, height: heightOf(shown) });
  }
  for (const { from, to, weight } of [...links.values()].reverse()) {
    graph.setEdge(from.id, to.id, { weight });
  }
  layout(graph);

  const plan: Plan = { key, cards: new Map(), lanes: new Map() };
  const boxAt = (x: number, y: number, height: number): Box => ({ x: Math.round(x - width / 2), y: y - height / 2, width, height });
  for (const id of graph.nodes()) {
    const { x = 0, y = 0, height } = graph.node(id);
    plan.cards.set(id, boxAt(x, y, height));
  }
  for (const [pair, { from, to }] of links) {
    // Between its two ends, dagre's points alternate between a gap and a rank.
    const inRanks = (graph.edge(from.id, to.id).points ?? []).slice(1, -1).filter((_, index) => index % 2 === 1);
    plan.lanes.set(pair, inRanks.map(({ x, y }) => boxAt(x, y, 0)));
  }
  return plan;
}
