import type { Cursor, GraphData, Query } from "./data";
import type { Host, Listener } from "./host";
import { type Card, type Direction, Model, type Row, type Source } from "./model";
import { type Choices, type Scene, compose } from "./scene";
import type { Stage } from "./stage";

/** The server's largest depth, which stands for any. */
export const anyDepth = 400;
const depths = [0, 1, 2, 3, 4, 5, 6, 8, anyDepth];

const rootedAt = (roots: string[]) => ({
  roots,
  included: new Set<string>(),
  unfolded: new Set<string>(),
  // A whole card's lineage is the whole graph, so lighting it would say nothing.
  picked: roots.find((id) => id.includes(".")),
});

/** Holds the user's choices, and does all that the user or the editor can ask for. */
export class Explorer implements Listener {
  choices: Choices = { ...rootedAt([]), depth: { up: 3, down: 3 }, filters: true };
  scene: Scene | undefined;
  pinned = false;
  /** Why the last thing asked for did not happen. */
  notice = "";
  readonly history: { choices: Choices; cursor: Cursor | undefined }[] = [];
  /** Called after any of the above has changed. */
  onChange: (() => void) | undefined;

  private model: Model | undefined;
  private cursor: Cursor | undefined;
  private readonly tasks = new Map<string, () => Promise<void>>();
  private working = false;

  /** Without a host, all that there is to explore is what `load` is given. */
  constructor(
    readonly stage: Stage,
    readonly host: Host | undefined,
  ) {}

  load(data: GraphData): void {
    this.model = new Model(data);
    this.choices = { ...this.choices, ...rootedAt(data.roots), depth: { up: data.up, down: data.down } };
    this.draw();
    this.stage.frame();
  }

  show(cursor: Cursor): void {
    this.schedule("show", () => this.rootAt(cursor));
  }

  cursorMoved(cursor: Cursor): void {
    this.schedule("cursor", async () => {
      const here = this.pinned ? undefined : await this.host?.request({ ...cursor, up: 0, down: 0 });
      // Between the statements of a file, the roots are all that it defines.
      const current = (this.scene?.picked ?? this.root)?.card;
      if (!here || here.roots.some((id) => id === current?.id || id === this.choices.picked)) {
        return;
      }
      const rows = this.model?.find(here.roots).filter((row) => this.scene?.cards.has(row.card)) ?? [];
      const [row] = rows;
      if (!row || rows.length < here.roots.length) {
        await this.rootAt(cursor);
      } else if (rows.length === 1) {
        this.pick(row);
        this.stage.reveal(row);
      }
    });
  }

  changed(): void {
    this.schedule("refresh", async () => {
      // A root that was renamed or removed gives way to what is now at its place.
      if (this.cursor && ((await this.fetch(this.choices)) || (await this.fetch({ ...this.choices, roots: [] })))) {
        this.draw();
      } else if (this.scene) {
        this.tell("This is no longer in the workspace. The graph shows it as it was.");
      }
    });
  }

  get root(): Row | undefined {
    return this.model?.find(this.choices.roots)[0];
  }

  pick(row: Row | undefined): void {
    const anchor = row ?? this.scene?.picked;
    this.choices.picked = row?.id;
    this.draw(anchor?.id);
  }

  /** Picks a row that may be folded away, or on a card that is not shown yet. */
  visit(row: Row): void {
    if (!this.scene?.cards.has(row.card)) {
      this.choices.included.add(row.card.id);
    }
    this.pick(row);
    this.stage.visit(row);
  }

  open(row: Row): void {
    const source = this.sourceOf(row);
    this.pick(row);
    if (source) {
      this.host?.open(source);
    }
  }

  sourceOf(row: Row): Source | undefined {
    return this.model?.source(row.data.at);
  }

  fold(card: Card): void {
    if (!this.choices.unfolded.delete(card.id)) {
      this.choices.unfolded.add(card.id);
    }
    this.draw(card.id);
  }

  expand(card: Card, direction: Direction): void {
    const ids = this.scene?.cards.get(card)?.beyond[direction].ids ?? [];
    ids.forEach((id) => this.choices.included.add(id));
    this.update(card.id, () => {
      const left = ids.length - (this.model?.find(ids).length ?? 0);
      if (left > 0 && !this.host) {
        this.tell(`${left} of them ${left === 1 ? "is" : "are"} not in this page. Run forge-lsp lineage on ${card.data.name} to go on from there.`);
      }
    });
  }

  trace(row: Row): void {
    if (row.card.data.kind !== "file") {
      this.remember();
      this.choices = { ...this.choices, ...rootedAt([row.id]) };
      this.update(row.id, () => this.stage.frame());
    }
  }

  back(): void {
    const earlier = this.history.pop();
    if (earlier) {
      ({ choices: this.choices, cursor: this.cursor } = earlier);
      this.update(undefined, () => this.stage.frame());
    }
  }

  deepen(direction: Direction, by: 1 | -1): void {
    const now = this.choices.depth[direction];
    const next = by > 0 ? depths.find((depth) => depth > now) : depths.findLast((depth) => depth < now);
    this.choices.depth = { ...this.choices.depth, [direction]: next ?? now };
    if (by < 0) {
      this.choices.included.clear();
    }
    this.update(undefined, () => this.stage.frame());
  }

  toggleFilters(): void {
    this.choices.filters = !this.choices.filters;
    this.draw();
  }

  togglePin(): void {
    this.pinned = !this.pinned;
    this.onChange?.();
  }

  private remember(): void {
    if (this.scene) {
      this.history.push({ choices: this.choices, cursor: this.cursor });
    }
  }

  private async rootAt(cursor: Cursor): Promise<void> {
    const data = await this.host?.request({ ...cursor, ...this.choices.depth });
    if (!data) {
      this.tell("There is no table, column or artifact at the cursor.");
      return;
    }
    if (data.roots.join() !== this.choices.roots.join()) {
      this.remember();
    }
    this.cursor = cursor;
    this.load(data);
  }

  /** Takes a new model from the server, and reports whether there was one. */
  private async fetch({ roots, depth, included }: Choices): Promise<boolean> {
    const query: Query = { roots, ...depth, include: [...included] };
    const data = this.cursor && (await this.host?.request({ ...this.cursor, ...query }));
    if (data) {
      this.model = new Model(data);
      if (roots.length === 0) {
        Object.assign(this.choices, rootedAt(data.roots));
      }
    }
    return Boolean(data);
  }

  /** Draws choices that may need more than the model has. */
  private update(anchor: string | undefined, then: () => void): void {
    this.schedule("update", async () => {
      await this.fetch(this.choices);
      this.draw(anchor);
      then();
    });
  }

  /** Runs tasks one at a time, so that no answer overtakes another. A waiting task gives way to a newer one of its kind. */
  private schedule(kind: string, task: () => Promise<void>): void {
    this.tasks.delete(kind);
    this.tasks.set(kind, task);
    if (!this.working) {
      void this.work();
    }
  }

  private async work(): Promise<void> {
    this.working = true;
    for (const [kind, task] of this.tasks) {
      this.tasks.delete(kind);
      await task().catch((error: unknown) => this.tell(`The graph could not be updated: ${error instanceof Error ? error.message : String(error)}`));
    }
    this.working = false;
  }

  private draw(anchor?: string): void {
    if (this.model && this.root) {
      this.scene = compose(this.model, this.choices);
      this.stage.draw(this.scene, [anchor, this.choices.picked, ...this.choices.roots].filter((id) => id !== undefined));
    }
    this.tell("");
  }

  private tell(notice: string): void {
    this.notice = notice;
    this.onChange?.();
  }
}
