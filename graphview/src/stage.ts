import { Cards } from "./cards";
import { button, div, html, svg } from "./dom";
import { icon } from "./icons";
import { Layout } from "./layout";
import { Minimap } from "./minimap";
import type { Row } from "./model";
import type { Scene } from "./scene";
import { Viewport } from "./viewport";
import { drawWires } from "./wires";

export const zoomStep = 1.25;
const readableScale = 0.8;
/** A graph of so few cards is shown whole even where that makes it small. */
const fewCards = 10;

/** The drawing, and the user's place in it. */
export class Stage {
  private readonly cards = new Cards();
  private readonly wires = svg("svg", { class: "wires", "aria-hidden": "true" });
  private readonly world = div("world", this.wires, this.cards.element);
  readonly surface = html("div", { class: "surface", tabindex: 0, role: "application", "aria-label": "Lineage graph. Press ? for the keys." }, this.world);
  private readonly minimap: Minimap = new Minimap((box) => this.viewport.centre(box));
  readonly viewport: Viewport = new Viewport(this.surface, this.world, () => {
    this.framed = false;
    this.minimap.track(this.viewport.sight);
  });
  readonly element = div(
    "stage",
    this.surface,
    this.minimap.element,
    div(
      "zoom group",
      button("tool", "Zoom out (-)", () => this.viewport.zoom(1 / zoomStep), icon("minus")),
      button("tool", "Zoom in (+)", () => this.viewport.zoom(zoomStep), icon("plus")),
      button("tool", "Fit to the window (F)", () => this.fit(), icon("fit")),
    ),
  );
  layout: Layout | undefined;
  /** The view is as `frame` left it, and so follows the size of the window. */
  private framed = false;

  constructor() {
    new ResizeObserver(() => (this.framed ? this.frame() : this.minimap.track(this.viewport.sight))).observe(this.surface);
  }

  /** Draws a scene, keeping one row where it is on the screen: the first of `anchors` that was and is shown. */
  draw(scene: Scene, anchors: string[]): void {
    const [before, focused] = [this.layout, this.focused];
    const layout = (this.layout = new Layout(scene, before));
    this.cards.draw(layout);
    drawWires(this.wires, layout);
    this.minimap.draw(layout);
    const lineIn = (within: Layout | undefined, id: string) => {
      const row = within?.scene.model.rows.get(id);
      return row && within?.scene.cards.has(row.card) ? within.line(row) : undefined;
    };
    for (const id of anchors) {
      const [was, is] = [lineIn(before, id), lineIn(layout, id)];
      if (was && is) {
        this.viewport.shift(is.x - was.x, is.y - was.y);
        break;
      }
    }
    const again = focused && scene.model.rows.get(focused.id);
    if (again && scene.cards.has(again.card)) {
      this.cards.focus(again);
    }
  }

  rowAt(target: EventTarget | null): Row | undefined {
    const id = target instanceof Element ? target.closest<HTMLElement>("[data-id]")?.dataset.id : undefined;
    return id === undefined ? undefined : this.layout?.scene.model.rows.get(id);
  }

  /** The row that has the keyboard. */
  get focused(): Row | undefined {
    return document.hasFocus() ? this.rowAt(document.activeElement) : undefined;
  }

  focus(row: Row): void {
    this.cards.focus(row);
    this.reveal(row);
  }

  reveal(row: Row): void {
    if (this.layout) {
      this.viewport.reveal(this.layout.line(row));
    }
  }

  /** Goes to a row that may be far away, and near enough to read it. */
  visit(row: Row): void {
    if (this.layout) {
      this.viewport.frame(this.layout.line(row), this.layout.bounds, this.viewport.far ? readableScale : undefined);
      this.cards.focus(row);
    }
  }

  fit(): void {
    if (this.layout) {
      this.viewport.fit(this.layout.bounds);
    }
  }

  /** Shows the whole graph if it can be read so, and otherwise the part around its roots. */
  frame(): void {
    const { layout, viewport } = this;
    if (!layout) {
      return;
    }
    const { cards } = layout.scene;
    const root = [...cards.values()].find((shown) => shown.root);
    if (!root || viewport.scaleToFit(layout.bounds) >= (cards.size <= fewCards ? 0.33 : 0.6)) {
      this.fit();
    } else {
      viewport.frame(layout.box(root.card), layout.bounds, readableScale);
    }
    this.framed = true;
  }
}
