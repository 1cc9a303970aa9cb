import { classes, counted, div, fill, html, span } from "./dom";
import { emblem, hueOf, icon } from "./icons";
import { type Layout, size } from "./layout";
import { type Direction, type Row, directions, fullName, isHead } from "./model";
import type { Scene, ShownCard } from "./scene";
import { columnNoun, doubtsOf, headingOf, waysOf } from "./wording";

/** A control within a card. It is no tab stop, as each has a key. */
function control(className: string, action: string, title: string, ...children: (Node | string)[]): HTMLElement {
  return html("button", { class: className, type: "button", tabindex: -1, title, "aria-label": title, "data-action": action }, ...children);
}

/** How a lit row takes part, unless it simply supplies a value. */
function roleOf(row: Row, scene: Scene): string {
  const wires = row === scene.picked ? [] : row.wires.down.filter((wire) => scene.lit?.wires.has(wire));
  const ways = [...new Set(wires.flatMap(waysOf))];
  return ways.includes("value") || !scene.picked || isHead(scene.picked) ? "" : ways.join(", ");
}

function line(row: Row, scene: Scene, className: string, ...content: (Node | false)[]): HTMLElement {
  const doubts = doubtsOf(row).join(" ");
  const attributes = {
    class: classes(className, scene.lit?.rows.has(row) && "lit", row === scene.picked && "picked", row.data.missing && "missing"),
    role: "option",
    tabindex: -1,
    title: fullName(row),
    "aria-label": `${fullName(row)} ${doubts}`.trim(),
    "aria-selected": String(row === scene.picked),
    "data-id": row.id,
    "data-name": isHead(row) ? undefined : row.data.name,
  };
  const warning = doubts !== "" && !row.card.data.undefined && html("span", { class: "doubt", title: doubts }, icon("warning"));
  return html("div", attributes, ...content, warning, row.data.at && control("source", "source", "Go to the source (O)", icon("source")));
}

function head(shown: ShownCard, scene: Scene): HTMLElement {
  const { card, columns } = shown;
  const { title, context } = headingOf(card);
  const unfolder = columns.length === 0 && fold(shown);
  return line(card.head, scene, classes("head", unfolder && "closed"), emblem(card.data), div("names", div("name", title), div("context", context)), unfolder);
}

function column(row: Row, scene: Scene): HTMLElement {
  const role = roleOf(row, scene);
  const filters = role !== "" && row.wires.down.every((wire) => !scene.lit?.wires.has(wire) || wire.data.kind === "filter");
  const aside = role ? span("role", role) : span("type", row.data.type);
  return line(row, scene, classes("column", filters && "filters"), span("name", row.data.name), aside);
}

/** The last line of a card, or a part of its header if it has no other line. */
function fold({ card, columns, fold: state }: ShownCard): HTMLElement | false {
  const [noun, hidden] = [columnNoun(card.data), card.columns.length - columns.length];
  const label = state === "folded" ? counted(hidden, columns.length > 0 ? `more ${noun}` : noun) : `Fewer ${noun}s`;
  return state !== undefined && control("fold", "fold", `${label} (E)`, icon(state), columns.length > 0 ? label : String(hidden));
}

function more(shown: ShownCard, direction: Direction): HTMLElement | false {
  const { ids, lit } = shown.beyond[direction];
  const title = `Show ${ids.length} more ${direction}stream${lit ? " on this path" : ""} (${direction === "up" ? "[" : "]"})`;
  return ids.length > 0 && control(classes("more", direction, lit && "onward"), direction, title, `+${ids.length}`);
}

/** The layer of cards. A card is drawn again only when it would look different. */
export class Cards {
  readonly element = html("div", { class: "cards", role: "listbox", "aria-label": "Lineage" });
  private drawn = new Map<string, { element: HTMLElement; look: string }>();

  constructor() {
    for (const [name, pixels] of Object.entries(size)) {
      this.element.style.setProperty(`--${name}-size`, `${pixels}px`);
    }
  }

  draw(layout: Layout): void {
    const { scene } = layout;
    const before = this.drawn;
    this.drawn = new Map();
    for (const shown of scene.cards.values()) {
      const { card } = shown;
      const rows = [card.head, ...shown.columns].map((row) => [row.id, row.data.name, row.data.type, doubtsOf(row), scene.lit?.rows.has(row), row === scene.picked, roleOf(row, scene)]);
      const look = JSON.stringify([rows, card.data.kind, card.data.version, card.columns.length, shown.fold, shown.beyond]);
      const old = before.get(card.id);
      const element = old?.element ?? this.element.appendChild(html("div", { role: "group", "data-id": card.id }));
      if (old?.look !== look) {
        const columns = shown.columns.length > 0 && div("columns", ...shown.columns.map((row) => column(row, scene)), fold(shown));
        fill(element, head(shown, scene), columns, ...directions.map((direction) => more(shown, direction)));
      }
      const state = scene.lit && (card.rows.some((row) => scene.lit?.rows.has(row)) ? "lit" : "dim");
      element.className = classes("card", hueOf(card.data), state, shown.root && "root", card.data.undefined && "undefined");
      element.dataset.name = element.ariaLabel = card.data.name;
      const { x, y, width } = layout.box(card);
      Object.assign(element.style, { left: `${x}px`, top: `${y}px`, width: `${width}px` });
      this.drawn.set(card.id, { element, look });
      before.delete(card.id);
    }
    before.forEach(({ element }) => element.remove());
  }

  /** Gives the keyboard to a row, or to its card if it is folded away. */
  focus(row: Row): void {
    const lines = [...(this.drawn.get(row.card.id)?.element.querySelectorAll<HTMLElement>("[role=option]") ?? [])];
    (lines.find((element) => element.dataset.id === row.id) ?? lines[0])?.focus({ preventScroll: true });
  }
}
