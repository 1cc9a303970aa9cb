// Dagre knows neither the rows at which wires end, nor that cards fold. So each
// box keeps its rank and order, and slides to where its wires are most level.
import type { Box } from "./geometry";

const gap = { card: 22, lane: 9 };
const sweeps = 24;

interface Port {
  box: Box;
  /** From the top of the box. */
  offset: number;
}

export interface Spring {
  ends: [Port, Port];
  weight: number;
}

interface Pull {
  toward: Box;
  offset: number;
  weight: number;
}

export function settle(boxes: Box[], springs: Spring[]): void {
  const pulls = new Map<Box, Pull[]>(boxes.map((box) => [box, []]));
  for (const { ends: [a, b], weight } of springs) {
    pulls.get(a.box)?.push({ toward: b.box, offset: b.offset - a.offset, weight });
    pulls.get(b.box)?.push({ toward: a.box, offset: a.offset - b.offset, weight });
  }
  const sorted = boxes.toSorted((a, b) => a.x - b.x || a.y - b.y);
  const ranks = new Map<number, Box[]>(sorted.map((box) => [box.x, []]));
  sorted.forEach((box) => ranks.get(box.x)?.push(box));
  boxes.forEach((box) => (box.y = 0));
  const order = [...ranks.values()];
  for (let sweep = 0; sweep < sweeps; sweep++) {
    order.reverse().forEach((rank) => slide(rank, pulls));
  }
  boxes.forEach((box) => (box.y = Math.round(box.y)));
}

/** Boxes that touch, and so move as one. `moment` over `weight` is where its top wants to be. */
interface Stack {
  count: number;
  height: number;
  weight: number;
  moment: number;
}

const topOf = (stack: Stack): number => stack.moment / stack.weight;
const marginOf = (box: Box): number => (box.height > 0 ? gap.card : gap.lane) / 2;

/** Puts each box of a rank as near to where it is pulled as the others allow. */
function slide(rank: Box[], pulls: Map<Box, Pull[]>): void {
  const stacks: Stack[] = [];
  for (const box of rank) {
    // A box with no wires still needs some weight, to stay where it is.
    let stack = { count: 1, height: box.height + 2 * marginOf(box), weight: 0.001, moment: 0.001 * box.y };
    for (const { toward, offset, weight } of pulls.get(box) ?? []) {
      stack.weight += weight;
      stack.moment += weight * (toward.y + offset - marginOf(box));
    }
    for (let above = stacks.at(-1); above && topOf(above) + above.height > topOf(stack); above = stacks.at(-1)) {
      const moment = above.moment + stack.moment - stack.weight * above.height;
      stack = { count: above.count + stack.count, height: above.height + stack.height, weight: above.weight + stack.weight, moment };
      stacks.pop();
    }
    stacks.push(stack);
  }
  let next = 0;
  for (const stack of stacks) {
    let y = topOf(stack);
    for (const box of rank.slice(next, (next += stack.count))) {
      box.y = y + marginOf(box);
      y += box.height + 2 * marginOf(box);
    }
  }
}
