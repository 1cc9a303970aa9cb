import { div, fill, html, span } from "./dom";
import type { Explorer } from "./explorer";
import { emblem, icon } from "./icons";
import { type Row, fullName, isHead } from "./model";
import { kindOf } from "./wording";

const mostResults = 40;

/** Finds the rows whose full names hold every word. Those whose own names match best come first. */
function matches(rows: Iterable<Row>, text: string): Row[] {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const last = words.at(-1)?.split(/[.#]/).at(-1);
  if (last === undefined) {
    return [];
  }
  const rank = (row: Row) => {
    const own = row.data.name.toLowerCase();
    const closeness = own === last || own.endsWith(`.${last}`) ? 0 : own.includes(last) ? 1 : 2;
    return 2 * closeness + (isHead(row) ? 0 : 1);
  };
  const found = [...rows].filter((row) => words.every((word) => fullName(row).toLowerCase().includes(word)));
  return found.sort((a, b) => rank(a) - rank(b));
}

export class Search {
  readonly input = html("input", {
    type: "text",
    placeholder: "Find a table or column",
    spellcheck: "false",
    role: "combobox",
    "aria-label": "Find a table or column",
    "aria-controls": "results",
  });
  private readonly list = html("div", { class: "results", id: "results", role: "listbox", tabindex: -1 });
  readonly element = div("search", icon("search"), this.input, html("kbd", {}, "/"), this.list);
  private found: Row[] = [];
  private current = 0;

  constructor(private readonly explorer: Explorer) {
    this.input.addEventListener("input", () => this.find());
    this.input.addEventListener("keydown", (event) => this.key(event));
    this.input.addEventListener("blur", () => this.clear());
    this.list.addEventListener("mousedown", (event) => event.preventDefault()); // which would blur the input before the click
    this.clear();
  }

  private clear(): void {
    this.input.value = "";
    this.find();
  }

  private find(): void {
    const all = matches(this.explorer.scene?.model.rows.values() ?? [], this.input.value);
    this.found = all.slice(0, mostResults);
    const options = this.found.map((row, index) => {
      const { data } = row.card;
      const option = html("div", { class: "result", role: "option", id: `result-${index}` }, emblem(data), span("name", row.data.name), span("context", isHead(row) ? kindOf(data) : data.name));
      option.addEventListener("click", () => this.choose(row));
      return option;
    });
    const remark = all.length === 0 ? "Nothing in this graph has that name." : all.length > mostResults && `and ${all.length - mostResults} more`;
    fill(this.list, ...options, remark && div("remark", remark));
    this.list.hidden = this.input.value.trim() === "";
    this.input.ariaExpanded = String(!this.list.hidden);
    this.select(0);
  }

  private select(index: number): void {
    this.current = index;
    this.input.setAttribute("aria-activedescendant", `result-${index}`);
    [...this.list.children].forEach((option, at) => (option.ariaSelected = String(at === index)));
    this.list.children[index]?.scrollIntoView({ block: "nearest" });
  }

  private choose({ id }: Row): void {
    // An edit may have brought a new model since the search.
    const row = this.explorer.scene?.model.rows.get(id);
    if (row) {
      this.explorer.visit(row);
    }
  }

  private key(event: KeyboardEvent): void {
    const row = this.found[this.current];
    if (event.key === "Escape") {
      this.explorer.stage.surface.focus();
    } else if (row && event.key === "Enter") {
      this.choose(row);
    } else if (row && (event.key === "ArrowDown" || event.key === "ArrowUp")) {
      this.select((this.current + (event.key === "ArrowDown" ? 1 : this.found.length - 1)) % this.found.length);
    } else {
      return;
    }
    event.preventDefault();
  }
}
