import { classes, fill, svg } from "./dom";
import type { Box, Point } from "./geometry";
import { type Layout, pairKey, size } from "./layout";
import type { Wire } from "./model";
import { drawnEnds } from "./scene";
import { waysOf } from "./wording";

const tip = 6;
const steepest = 700;
const labelHeight = 13;
/** Past this many cards, labels on wires are more clutter than help. */
const mostCardsWithLabels = 30;

const side = (box: Box, right: boolean): Point => ({ x: box.x + (right ? box.width : 0), y: box.y + box.height / 2 });

/** Steep curves would fill the gap between two ranks, so wires that go far share a few upright tracks. */
function elbow(from: Point, to: Point, heading: number): string {
  const x = from.x + ((to.x - from.x) * (4 + (Math.abs(Math.round(from.y / size.row)) % 5))) / 12;
  const [across, down] = [12 * heading, 12 * Math.sign(to.y - from.y)];
  return `H${x - across}q${across} 0 ${across} ${down}V${to.y - down}q0 ${down} ${across} ${down}H${to.x}`;
}

/** A curve that leaves and arrives level. Each heading is 1 for rightwards, and -1 for leftwards. */
function curve(from: Point, leaving: number, to: Point, arriving: number): string {
  if (leaving === arriving && Math.abs(to.y - from.y) > steepest) {
    return elbow(from, to, leaving);
  }
  const reach = Math.max(Math.abs(to.x - from.x) / 2, 32);
  return `C${from.x + leaving * reach} ${from.y} ${to.x - arriving * reach} ${to.y} ${to.x} ${to.y}`;
}

interface Route {
  line: string;
  arrow: string;
  /** The middle of its last curve. */
  middle: Point;
}

function route(wire: Wire, layout: Layout): Route {
  const [from, to] = drawnEnds(wire);
  const [source, target] = [layout.line(from), layout.line(to)];
  // Within one rank, a wire loops out on the right and back.
  const leaving = target.x >= source.x ? 1 : -1;
  const arriving = target.x > source.x ? 1 : -1;
  const lanes = layout.lanes.get(pairKey(from.card, to.card)) ?? layout.lanes.get(pairKey(to.card, from.card))?.toReversed() ?? [];
  let at = side(source, leaving > 0);
  let line = `M${at.x} ${at.y}`;
  for (const lane of lanes) {
    line += curve(at, leaving, side(lane, leaving < 0), leaving);
    at = side(lane, leaving > 0);
    line += `H${at.x}`;
  }
  const end = side(target, arriving < 0);
  return {
    line: line + curve(at, leaving, { x: end.x - arriving * tip, y: end.y }, arriving),
    arrow: `M${end.x} ${end.y}l${-arriving * tip} -3.5v7z`,
    middle: { x: (at.x + end.x) / 2, y: (at.y + end.y) / 2 },
  };
}

/** Wires of folded columns coincide. Of each such set, returns the one that would be on top, in the order of drawing. */
function distinct(layout: Layout): Wire[] {
  const { wires, lit } = layout.scene;
  const order = (wire: Wire) => (lit?.wires.has(wire) ? 2 : 0) + (wire.data.kind === "value" ? 1 : 0);
  const topmost = new Map<string, Wire>();
  for (const wire of wires) {
    const [source, target] = drawnEnds(wire).map((row) => `${row.card.index} ${layout.line(row).y}`);
    const key = [source, target].join();
    const rival = topmost.get(key);
    if (source !== target && (!rival || order(wire) > order(rival))) {
      topmost.set(key, wire);
    }
  }
  return [...topmost.values()].sort((a, b) => order(a) - order(b));
}

export function drawWires(layer: SVGElement, layout: Layout): void {
  const { lit, cards } = layout.scene;
  const [lines, labels] = [document.createDocumentFragment(), document.createDocumentFragment()];
  const labelled: Point[] = [];
  const arrows = new Map<string, Set<string>>();
  for (const wire of distinct(layout)) {
    const { line, arrow, middle } = route(wire, layout);
    const look = classes(wire.data.kind, wire.data.status, lit && (lit.wires.has(wire) ? "lit" : "dim"));
    lines.append(svg("path", { class: `wire ${look}`, d: line }));
    arrows.set(look, (arrows.get(look) ?? new Set<string>()).add(arrow));
    const crowded = cards.size > mostCardsWithLabels || labelled.some(({ x, y }) => x === middle.x && Math.abs(y - middle.y) < labelHeight);
    if (wire.data.kind === "reference" && !crowded) {
      labelled.push(middle);
      labels.append(svg("text", { class: `label ${look}`, ...middle }, waysOf(wire).join(", ")));
    }
  }
  fill(layer, lines, ...[...arrows].map(([look, tips]) => svg("path", { class: `arrow ${look}`, d: [...tips].join("") })), labels);
}
