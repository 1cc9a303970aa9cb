// The strip under the graph: what is picked, and what the drawing leaves out.
import { type Child, button, counted, div, fill, html, span, svg } from "./dom";
import type { Explorer } from "./explorer";
import { icon } from "./icons";
import { type Direction, type Row, type Source, directions, fullName, isHead, shortName } from "./model";
import type { Scene } from "./scene";
import { columnNoun, doubtsOf, kindOf, placeOf, waysOf } from "./wording";

/** A page cannot reach the editor, so there a place is a link that VS Code answers, in text that can be copied. */
function placeLink(source: Source | undefined, explorer: Explorer): Child {
  if (!source) {
    return undefined;
  }
  const { host } = explorer;
  if (host) {
    return button("place", `Open ${placeOf(source)}`, () => host.open(source), placeOf(source));
  }
  const { line, character } = source.range.start;
  const href = source.uri.startsWith("file://") ? `vscode://file${source.uri.slice("file://".length)}:${line + 1}:${character + 1}` : undefined;
  return html("a", { class: "place", href, title: "Open in VS Code", draggable: "false" }, placeOf(source));
}

const mostNeighbours = 6;

/** Names the columns that a column takes its value from or gives it to, or a card's neighbours and how they relate. */
function neighbours(row: Row, direction: Direction, explorer: Explorer): Child {
  const whole = isHead(row);
  const wires = row.wires[direction].filter((wire) => (whole ? isHead(wire.ends[direction]) : wire.data.kind === "value"));
  const links = wires.slice(0, mostNeighbours).map((wire) => {
    const other = wire.ends[direction];
    const way = wire.data.kind === "reference" && span("context", ` ${waysOf(wire).join(", ")}`);
    return button("neighbour", fullName(other), () => explorer.visit(other), shortName(other), way);
  });
  const more = wires.length > mostNeighbours || row.data[direction] !== undefined;
  const caption = whole ? { up: "Needs", down: "Needed by" } : { up: "From", down: "To" };
  return wires.length > 0 && span("neighbours", caption[direction], ...links, more && "…");
}

function describe(row: Row, scene: Scene, explorer: Explorer): Child[] {
  const { data, card } = row;
  const sort = isHead(row) ? [kindOf(card.data), card.columns.length > 0 && counted(card.columns.length, columnNoun(card.data))] : [data.type];
  const traceable = explorer.choices.roots.join() !== row.id && card.data.kind !== "file";
  const gaps = (card.data.gaps ?? []).map((gap) => div("gap", placeLink(scene.model.source(gap.at), explorer), gap.reason));
  return [
    div(
      "summary",
      span("name", fullName(row)),
      span("context", sort.filter(Boolean).join(" · ")),
      placeLink(explorer.sourceOf(row), explorer),
      traceable && button("action", "Make this the root of the graph (T)", () => explorer.trace(row), icon("target"), "Trace from here"),
    ),
    ...[...doubtsOf(row), ...(isHead(row) ? [] : doubtsOf(card.head))].map((doubt) => div("doubt", icon("warning"), doubt)),
    ...gaps,
    ...(data.expressions ?? []).map((expression) => html("code", {}, expression)),
    data.comment && div("comment", data.comment),
    row === scene.picked
      ? div("flow", ...directions.map((direction) => neighbours(row, direction, explorer)))
      : div("hint", "Pick a column to light its path. Double-click to trace from it."),
  ];
}

function legend(scene: Scene): HTMLElement {
  const present = new Set<string | undefined>(scene.wires.flatMap(({ data }) => [data.kind, data.status]));
  const entries = [
    ["value", "value", "value"],
    ["filter", "filter", "filter, join or group"],
    ["reference", "reference", "reference"],
    ["inferred", "value inferred", "inferred"],
    ["unresolved", "value unresolved", "unresolved"],
  ];
  const sample = (look = "") => svg("svg", { viewBox: "0 0 24 8", "aria-hidden": "true" }, svg("path", { class: `sample ${look}`, d: "M1 4H23" }));
  return div("legend", ...entries.filter(([key]) => present.has(key)).map(([, look, label]) => span("entry", sample(look), label)));
}

function tally(scene: Scene): Child[] {
  const shown = [...scene.cards.values()];
  const hidden = new Set(shown.flatMap(({ beyond }) => directions.flatMap((direction) => beyond[direction].ids)));
  const path = scene.lit ?? scene.base;
  const doubted = (row: Row) => row.data.unresolved === true || (row.card.data.open === true && row.data.name === "*");
  const incomplete = [...path.rows].some(doubted) || [...path.wires].some((wire) => wire.data.status === "unresolved");
  return [
    span("tally", counted(shown.length, "card"), hidden.size > 0 && ` · ${hidden.size} more next to them`),
    incomplete && span("doubt incomplete", icon("warning"), "This lineage is incomplete"),
  ];
}

export class Details {
  private readonly about = html("div", { class: "about", "aria-live": "polite" });
  private readonly status = div("status");
  readonly element = div("details", this.about, this.status);
  readonly notice = html("div", { class: "notice", role: "status" });

  constructor(private readonly explorer: Explorer) {}

  update(): void {
    const { scene, root, notice } = this.explorer;
    const row = scene?.picked ?? root;
    const limit = scene?.cut && scene.model.data.cutAt;
    const cut = limit && `Cut off at ${limit} cards, keeping the nearest. Trace from a column, or from a card further out, to see the rest.`;
    const waiting = !scene && "Put the cursor on a table, column or artifact to see its lineage.";
    fill(this.notice, notice || cut || waiting);
    this.element.hidden = !scene;
    if (scene && row) {
      fill(this.about, ...describe(row, scene, this.explorer));
      fill(this.status, ...tally(scene), legend(scene));
    }
  }
}
