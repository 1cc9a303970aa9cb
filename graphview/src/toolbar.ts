import { button, div, fill, span } from "./dom";
import { type Explorer, anyDepth } from "./explorer";
import { emblem, icon } from "./icons";
import { type Direction, fullName } from "./model";
import type { Search } from "./search";

export class Toolbar {
  readonly element: HTMLElement;
  private readonly subject = div("subject");
  private readonly depths = { up: span("depth"), down: span("depth") };
  private readonly back: HTMLButtonElement;
  private readonly filters: HTMLElement;
  private readonly pin: HTMLElement;

  constructor(
    private readonly explorer: Explorer,
    search: Search,
    showKeys: () => void,
  ) {
    this.back = button("tool", "Back (Backspace)", () => explorer.back(), icon("back"));
    this.filters = button("tool", "Show filters and joins (W)", () => explorer.toggleFilters(), icon("filter"));
    this.pin = button("tool pin", "Pin: stop following the cursor (P)", () => explorer.togglePin(), icon("pin"));
    const theme = button("tool", "Switch between light and dark", () => document.body.classList.toggle("dark"), icon("theme"));
    const tools = div("tools", this.filters, explorer.host ? this.pin : theme, button("tool", "Keys (?)", showKeys, icon("question")));
    this.element = div("toolbar", div("heading", this.back, this.subject), search.element, div("steppers", this.stepper("up"), this.stepper("down")), tools);
  }

  private stepper(direction: Direction): HTMLElement {
    return div(
      "stepper group",
      span("caption", direction === "up" ? "Up" : "Down", span("wide", "stream")),
      button("tool", `Fewer steps ${direction}stream`, () => this.explorer.deepen(direction, -1), icon("minus")),
      this.depths[direction],
      button("tool", `More steps ${direction}stream`, () => this.explorer.deepen(direction, 1), icon("plus")),
    );
  }

  update(): void {
    const { choices, root, pinned, history } = this.explorer;
    const name = root ? fullName(root) : "Lineage";
    fill(this.subject, root && emblem(root.card.data), span("name", name), choices.roots.length > 1 && span("context", `and ${choices.roots.length - 1} more`));
    document.title = root ? `${name} · Lineage` : name;
    for (const [direction, depth] of Object.entries(choices.depth)) {
      fill(this.depths[direction as Direction], depth >= anyDepth ? "all" : String(depth));
    }
    this.back.hidden = history.length === 0;
    this.filters.ariaPressed = String(choices.filters);
    this.pin.ariaPressed = String(pinned);
  }
}
