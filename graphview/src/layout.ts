import { Graph, layout, type EdgeLabel, type GraphLabel, type NodeLabel } from "@dagrejs/dagre";
import { type Card, type Row, isHead } from "./model";
import { type Scene, type ShownCard, drawnEnds } from "./scene";

export const size = { card: 232, head: 46, row: 24, foot: 5 };
const gap = { rank: 96, card: 28, lane: 12 };

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

export const pairKey = (from: Card, to: Card): string => `${from.id} ${to.id}`;

function heightOf(shown: ShownCard): number {
  const lines = shown.columns.length + (shown.fold ? 1 : 0);
  return size.head + (lines > 0 ? lines * size.row + 2 * size.foot : 0);
}

/** Where dagre put each card, and each wire that passes a rank of cards. Lanes have no height. */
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
    const ranks = new Map<number, Box[]>(boxes.map((box) => [box.x, []]));
    boxes.forEach((box) => ranks.get(box.x)?.push(box));
    ranks.forEach(separate);
    this.bounds = enclosing(boxes);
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
    const box = this.box(row.card);
    const columns = this.scene.cards.get(row.card)?.columns ?? [];
    if (isHead(row) || columns.length === 0) {
      return { ...box, height: size.head };
    }
    const index = columns.indexOf(row);
    return { ...box, y: box.y + size.head + size.foot + (index < 0 ? columns.length : index) * size.row, height: size.row };
  }
}

function enclosing(boxes: Box[]): Box {
  const least = (of: (box: Box) => number) => boxes.reduce((low, box) => Math.min(low, of(box)), Infinity);
  const [x, y] = [least((box) => box.x), least((box) => box.y)];
  return { x, y, width: -least((box) => -box.x - box.width) - x, height: -least((box) => -box.y - box.height) - y };
}

interface Link {
  from: Card;
  to: Card;
  weight: number;
}

/** Returns a link for each pair of wired cards. Where wires run both ways, data outweighs references. */
function linksOf(scene: Scene): Map<string, Link> {
  const links = new Map<string, Link>();
  for (const wire of scene.between) {
    const [{ card: from }, { card: to }] = drawnEnds(wire);
    const weight = (wire.data.kind === "value" ? 3 : 1) + (scene.base.wires.has(wire) ? 1 : 0);
    if (from !== to && weight > (links.get(pairKey(from, to))?.weight ?? 0)) {
      links.set(pairKey(from, to), { from, to, weight });
    }
  }
  for (const [key, { from, to, weight }] of links) {
    if ((links.get(pairKey(to, from))?.weight ?? 0) > weight + 1) {
      links.delete(key);
    }
  }
  return links;
}

function arrange(scene: Scene, links: Map<string, Link>, key: string): Plan {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ rankdir: "LR", ranksep: gap.rank, nodesep: gap.card, edgesep: gap.lane });
  for (const shown of scene.cards.values()) {
    graph.setNode(shown.card.id, { width: size.card, height: heightOf(shown) });
  }
  for (const { from, to, weight } of links.values()) {
    graph.setEdge(from.id, to.id, { weight });
  }
  layout(graph);

  const plan: Plan = { key, cards: new Map(), lanes: new Map() };
  const boxAt = (x: number, y: number, height: number): Box => ({ x: Math.round(x - size.card / 2), y: y - height / 2, width: size.card, height });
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

/** Moves the boxes of one rank apart, as little as their new heights allow. */
function separate(rank: Box[]): void {
  const margin = (box: Box) => (box.height > 0 ? gap.card : gap.lane) / 2;
  const stacks: { boxes: Box[]; top: number; height: number }[] = [];
  for (const box of rank.sort((a, b) => a.y - b.y)) {
    let stack = { boxes: [box], top: box.y - margin(box), height: box.height + 2 * margin(box) };
    for (let above = stacks.at(-1); above && above.top + above.height > stack.top; above = stacks.at(-1)) {
      const boxes = [...above.boxes, ...stack.boxes];
      const overlap = above.top + above.height - stack.top;
      stack = { boxes, top: above.top - (overlap * stack.boxes.length) / boxes.length, height: above.height + stack.height };
      stacks.pop();
    }
    stacks.push(stack);
  }
  for (const stack of stacks) {
    for (const box of stack.boxes) {
      box.y = Math.round(stack.top + margin(box));
      stack.top += box.height + 2 * margin(box);
    }
  }
}
