// Real Chromium and the real binary, on scratch copies of workspaces.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const packageRoot = path.join(import.meta.dirname, "..");
export const binary = path.resolve(packageRoot, process.env.FORGE_LSP ?? "../bin/forge-lsp");

const executablePath = ["chromium", "chromium-browser", "google-chrome"]
  .flatMap((name) => (process.env.PATH ?? "").split(path.delimiter).map((folder) => path.join(folder, name)))
  .find(existsSync);
assert.ok(executablePath || process.env.CI !== "true", "CI needs Chromium on PATH");

const scratch = mkdtempSync(path.join(tmpdir(), "graphview-"));
export const env = { ...process.env, DATAFORGE_HOME: path.join(scratch, "home") };
const offline = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"];
const browser = executablePath && (await chromium.launch({ executablePath, args: offline }));

after(async () => {
  await browser?.close();
  rmSync(scratch, { recursive: true });
});

/** Makes a workspace of the given files, or else a copy of the example. */
export function workspace(files) {
  const root = mkdtempSync(path.join(scratch, "workspace-"));
  if (!files) {
    cpSync(path.join(packageRoot, "../testdata/example"), root, { recursive: true });
  }
  for (const [name, text] of Object.entries(files ?? {})) {
    mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    writeFileSync(path.join(root, name), text);
  }
  return root;
}

/** Waits for `get` to return `expected`. */
export async function eventually(get, expected) {
  for (const deadline = Date.now() + 20_000; ; await sleep(25)) {
    try {
      assert.deepEqual(await get(), expected);
      return;
    } catch (error) {
      if (Date.now() > deadline) {
        throw error;
      }
    }
  }
}

class View {
  constructor(page) {
    this.page = page;
  }

  async load(html) {
    const file = path.join(mkdtempSync(path.join(scratch, "page-")), "index.html");
    writeFileSync(file, html);
    await this.page.goto(pathToFileURL(file).href);
  }

  async lineage(name, root, ...flags) {
    await this.load(execFileSync(binary, ["lineage", name, root, "--format", "html", ...flags], { env, maxBuffer: 1 << 28 }));
    await this.page.locator(".card").first().waitFor();
  }

  card = (name) => this.page.locator(`.card[data-name="${name}"]`);
  column = (card, name) => this.card(card).locator(`.column[data-name="${name}"]`);
  text = (selector) => this.page.locator(selector).textContent();
  count = (selector) => this.page.locator(selector).count();
  cards = () => this.page.locator(".card").evaluateAll((cards) => cards.map((card) => card.dataset.name).sort());
  columns = (selector) =>
    this.page.locator(`.column${selector}`).evaluateAll((rows) => rows.map((row) => `${row.closest(".card").dataset.name}.${row.dataset.name}`).sort());

  async press(...keys) {
    for (const key of keys) {
      await this.page.keyboard.press(key);
    }
  }
}

/** A test with a page of its own. It fails if the page throws, or if its security policy refuses anything. */
export function viewTest(name, run) {
  test(name, { skip: !browser && "Chromium is not on PATH" }, async (context) => {
    const page = await browser.newPage({ viewport: { width: 1500, height: 900 } });
    context.after(() => page.close());
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    await run(new View(page), context);
    assert.deepEqual(errors, []);
  });
}
