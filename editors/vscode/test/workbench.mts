// What a user does and sees in the editor's window.
import { readFile } from "node:fs/promises";
import path from "node:path";
import { it } from "node:test";

import type { FrameLocator, Locator, Page } from "playwright-core";

import { type Options, patience, Rig } from "./rig.mts";

/** Repeats an attempt until it no longer throws, for what the editor does once and does not update. */
export async function eventually(attempt: () => Promise<unknown>): Promise<void> {
  for (const deadline = Date.now() + patience; ; ) {
    try {
      await attempt();
      return;
    } catch (error) {
      if (Date.now() > deadline) {
        throw error;
      }
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  }
}

/** How long one of those attempts waits. */
export const briefly = { timeout: 5000 };

export class Workbench extends Rig {
  page!: Page;

  async launch(options?: Options): Promise<void> {
    this.page = await this.start(options);
  }

  /** Declares a test that leaves a screenshot behind if it fails and SCREENSHOTS names a folder. */
  test(name: string, body: () => Promise<void>): void {
    it(name, async () => {
      try {
        await body();
      } catch (error) {
        if (process.env.SCREENSHOTS) {
          await this.page.screenshot({ path: path.join(process.env.SCREENSHOTS, `${name.replace(/\W+/g, "-")}.png`) });
        }
        throw error;
      } finally {
        await this.page.keyboard.press("Escape");
      }
    });
  }

  read(file: string): Promise<string> {
    return readFile(path.join(this.workspace, file), "utf8");
  }

  /** Types into Quick Open, and picks the row with a label. */
  private async pick(query: string, label: string): Promise<void> {
    const widget = this.page.locator(".quick-input-widget");
    await eventually(async () => {
      await this.page.keyboard.press("F1");
      await widget.locator("input").fill(query, briefly);
      await widget.locator(".label-name").getByText(label, { exact: true }).first().click(briefly);
    });
  }

  run(command: string): Promise<void> {
    return this.pick(`>${command}`, command);
  }

  /** Opens a file with the cursor where a piece of its saved text has a |. */
  async goTo(file: string, cursor: string): Promise<void> {
    const text = await this.read(file);
    const start = text.indexOf(cursor.replace("|", ""));
    if (start < 0) {
      throw new Error(`${file} does not hold ${cursor}`);
    }
    const lines = text.slice(0, start + cursor.indexOf("|")).split("\n");
    const [line, column] = [lines.length, (lines.at(-1)?.length ?? 0) + 1];
    await this.pick(`${file}:${line}:${column}`, path.basename(file));
    await this.isAt(path.basename(file), line);
  }

  async isAt(name: string, line: number): Promise<void> {
    await this.page.locator(".editor-group-container.active .tab.active", { hasText: name }).waitFor();
    await this.page.locator('[id="status.editor.selection"]', { hasText: `Ln ${line},` }).waitFor();
  }

  async hover(expected: string): Promise<Locator> {
    const hover = this.page.locator(".monaco-editor .monaco-hover:visible", { hasText: expected });
    await eventually(async () => {
      await this.page.keyboard.press("Escape");
      await this.run("Show or Focus Hover");
      await hover.waitFor(briefly);
    });
    return hover;
  }

  /** The status item, once it says a thing. */
  status(saying: RegExp): Locator {
    return this.page.locator('[id="forge-lsp.forge-lsp.status"]').getByRole("button", { name: saying });
  }

  /** A row of any tree or list. */
  row(text: string | RegExp): Locator {
    return this.page.locator(".monaco-list-row:visible", { hasText: text }).first();
  }

  notification(text: string | RegExp): Locator {
    return this.page.locator(".notification-list-item", { hasText: text }).first();
  }

  get graph(): FrameLocator {
    return this.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  }
}
