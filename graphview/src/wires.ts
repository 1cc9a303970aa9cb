import { classes, fill, svg } from "./dom";
import { type Box, type Layout, type Point, pairKey } from "./layout";
import { type Wire, isHead } from "./model";
import { drawnEnds } from "./scene";
import { waysOf } from "./wording";

const tip = 6;
/** Past this many cards, labels on wires are more clutter than help. */
const mostCardsWithLabels = 30;

const side = (box: Box, right: boolean): Point => ({ x: box.x + (right ? box.width : 0), y: box.y + box.height / 2 });

/** A curve that leaves and arrives level. Each heading is 1 for rightwards, and -1 for leftwards. */
function curve(from: Point, leaving: number, to: Point, arriving: number): string {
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

export function drawWires(layer: SVGElement, layout: Layout): void {
  const { wires, lit, cards } = layout.scene;
  const order = (wire: Wire) => (lit?.wires.has(wire) ? 2 : 0) + (wire.data.kind === "value" ? 1 : 0);
  // Wires of folded columns coincide, and only the topmost is drawn.
  const routes = new Map<string, [Wire, Route]>();
  for (const wire of wires.toSorted((a, b) => order(a) - order(b))) {
    const [source, target] = drawnEnds(wire).map((row) => layout.line(row));
    if (source?.x !== target?.x || source?.y !== target?.y) {
      const found = route(wire, layout);
      routes.delete(found.line);
      routes.set(found.line, [wire, found]);
    }
  }
  const lines = document.createDocumentFragment();
  const labels = document.createDocumentFragment();
  const arrows = new Map<string, Set<string>>();
  for (const [wire, { line, arrow, middle }] of routes.values()) {
    const look = classes(wire.data.kind, wire.data.status, lit && (lit.wires.has(wire) ? "lit" : "dim"));
    lines.append(svg("path", { class: `wire ${look}`, d: line }));
    arrows.set(look, (arrows.get(look) ?? new Set<string>()).add(arrow));
    if (wire.data.kind === "reference" && isHead(wire.ends.up) && isHead(wire.ends.down) && cards.size <= mostCardsWithLabels) {
      labels.append(svg("text", { class: `label ${look}`, ...middle }, waysOf(wire).join(", ")));
    }
  }
  fill(layer, lines, ...[...arrows].map(([look, tips]) => svg("path", { class: `arrow ${look}`, d: [...tips].join("") })), labels);
}
