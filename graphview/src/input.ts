// What the pointer and the keys do.
import { div, html } from "./dom";
import type { Explorer } from "./explorer";
import type { Box } from "./geometry";
import type { Layout } from "./layout";
import { type Row, isHead } from "./model";
import { drawnEnds } from "./scene";
import { zoomStep } from "./stage";

export function bindPointer(explorer: Explorer): void {
  const { stage } = explorer;
  const actionAt = ({ target }: Event) => (target instanceof Element ? target.closest<HTMLElement>("[data-action]")?.dataset.action : undefined);
  stage.surface.addEventListener("click", (event) => {
    const [row, action] = [stage.rowAt(event.target), actionAt(event)];
    if (!row || !action) {
      explorer.pick(row);
    } else if (action === "up" || action === "down") {
      explorer.expand(row.card, action);
    } else if (action === "fold") {
      explorer.fold(row.card);
    } else {
      explorer.open(row);
    }
    // The first click draws the row anew, so the browser would send no dblclick.
    if (row && !action && event.detail === 2) {
      explorer.trace(row);
    }
  });
}

/** Returns the row that an arrow key leads to. Sideways, that is along a wire if there is one, and a lit one first. */
function neighbour(from: Row, dx: number, dy: number, layout: Layout): Row | undefined {
  const { cards, wires, lit } = layout.scene;
  const here = layout.line(from);
  const ahead = (box: Box) => (dx === 0 ? box.x === here.x && (box.y - here.y) * dy > 0 : (box.x - here.x) * dx > 0);
  const distance = (box: Box) => 4 * Math.abs(box.x - here.x) + Math.abs(box.y - here.y);
  const nearest = (rows: Row[]) => rows.filter((row) => ahead(layout.line(row))).sort((a, b) => distance(layout.line(a)) - distance(layout.line(b)))[0];
  const all = [...cards.values()].flatMap(({ card, columns }) => [card.head, ...columns]);
  if (dx === 0) {
    return nearest(all);
  }
  const own = wires.filter((wire) => drawnEnds(wire).some((end) => end === from || (isHead(from) && end.card === from.card)));
  return nearest(own.filter((wire) => lit?.wires.has(wire)).flatMap(drawnEnds)) ?? nearest(own.flatMap(drawnEnds)) ?? nearest(all);
}

const arrows: Partial<Record<string, [number, number]>> = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

interface Binding {
  /** What each key does, given the row that has the keyboard. */
  keys: Record<string, (row: Row) => void>;
  help: string;
}

/** Binds the keys, and returns the dialog that lists them. */
export function bindKeys(explorer: Explorer, search: HTMLElement): HTMLDialogElement {
  const { stage } = explorer;
  const bindings: Binding[] = [
    { keys: { Enter: (row) => explorer.pick(row) }, help: "Light the path" },
    { keys: { Escape: () => explorer.pick(undefined) }, help: "Light nothing" },
    { keys: { o: (row) => explorer.open(row) }, help: "Go to the source" },
    { keys: { t: (row) => explorer.trace(row) }, help: "Trace from here" },
    { keys: { Backspace: () => explorer.back() }, help: "Go back" },
    { keys: { e: (row) => explorer.fold(row.card) }, help: "Unfold or fold the columns" },
    { keys: { "[": (row) => explorer.expand(row.card, "up"), "]": (row) => explorer.expand(row.card, "down") }, help: "Expand the card up or down" },
    { keys: { "{": () => explorer.deepen("up", 1), "}": () => explorer.deepen("down", 1) }, help: "One more step up or down" },
    { keys: { w: () => explorer.toggleFilters() }, help: "Show or hide filters and joins" },
    { keys: { "/": () => search.focus() }, help: "Search" },
    { keys: { "+": () => stage.viewport.zoom(zoomStep), "-": () => stage.viewport.zoom(1 / zoomStep), f: () => stage.fit() }, help: "Zoom in, zoom out, fit" },
    ...(explorer.host ? [{ keys: { p: () => explorer.togglePin() }, help: "Pin: stop following the cursor" }] : []),
    { keys: { "?": () => dialog.showModal() }, help: "List the keys" },
  ];
  const entry = (keys: string[], help: string) => [html("dt", {}, ...keys.map((key) => html("kbd", {}, key.length === 1 ? key.toUpperCase() : key))), html("dd", {}, help)];
  const entries = [entry(["←", "→", "↑", "↓"], "Move along wires and rows; with Shift, pan"), ...bindings.map(({ keys, help }) => entry(Object.keys(keys), help))];
  const dialog: HTMLDialogElement = html("dialog", { class: "keys", "aria-label": "Keys" }, div("name", "Keys"), html("dl", {}, ...entries.flat()));
  dialog.addEventListener("click", () => dialog.close());

  const actions = new Map(bindings.flatMap(({ keys }) => Object.entries(keys)));
  const synonyms: Partial<Record<string, string>> = { " ": "Enter", "=": "+" };
  addEventListener("keydown", (event) => {
    const key = synonyms[event.key] ?? (event.key.length === 1 ? event.key.toLowerCase() : event.key);
    const row = stage.focused ?? explorer.scene?.picked ?? explorer.root;
    const onControl = event.target instanceof Element && event.target.matches("button, a") && key === "Enter";
    // AltGr, which some keyboards need for brackets, arrives as Ctrl with Alt.
    const chord = event.metaKey || (event.ctrlKey && !event.altKey);
    if (!row || !stage.layout || event.defaultPrevented || event.target === search || onControl || chord || dialog.open) {
      return;
    }
    const [arrow, action] = [event.altKey ? undefined : arrows[key], actions.get(key)];
    if (arrow && event.shiftKey) {
      const { width, height } = stage.viewport.sight;
      stage.viewport.shift((arrow[0] * width) / 5, (arrow[1] * height) / 5);
    } else if (arrow) {
      stage.focus((stage.focused && neighbour(row, ...arrow, stage.layout)) ?? row);
    } else if (action) {
      action(row);
    } else {
      return;
    }
    event.preventDefault();
  });
  return dialog;
}
