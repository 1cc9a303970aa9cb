import assert from "node:assert/strict";
import { readdir } from "node:fs/promises";
import path from "node:path";
import { after, afterEach, before, describe } from "node:test";

import { skip } from "./rig.mts";
import { eventually, Workbench } from "./workbench.mts";

const shop = {
  "shop/migrations/001_bike.sql": "CREATE TABLE bike (id int);\n",
  "shop/migrations/002_colour.sql": "ALTER TABLE bike ADD COLUMN colour text;\n",
  "shop/query.sql": "SELECT colour FROM bike;\n",
};

describe("reading and editing", { skip }, () => {
  const code = new Workbench();
  const rename = async (name: string) => {
    await code.run("Rename Symbol");
    const input = code.page.locator(".rename-box input:focus");
    await input.fill(name);
    await input.press("Enter");
    await code.page.locator(".view-line", { hasText: name }).first().waitFor();
  };
  const isSaved = (file: string, pattern: RegExp) =>
    eventually(async () => {
      await code.run("File: Save All Files");
      assert.match(await code.read(file), pattern);
    });
  before(async () => {
    await code.launch({ files: shop });
    await code.goTo("sql/mart/revenue.sql", "|CREATE");
    await code.status(/is running/).waitFor();
  });
  afterEach(() => code.run("File: Revert File"));
  after(() => code.stop());

  code.test("a hover traces a column into an artifact, and its links lead there", async () => {
    await code.goTo("sql/mart/availability.sql", "AS |share_free");
    const hover = await code.hover("Comes from");
    await hover.getByText("Dock reading#free").click();
    await code.isAt("dock-reading.schema.json", 10);
  });

  code.test("definition leads through a CTE and a star", async () => {
    await code.goTo("sql/mart/revenue.sql", "f.|started_at");
    await code.run("Go to Definition");
    await code.isAt("tables.sql", 14);
  });

  code.test("diagnostics cover closed files, unsaved edits and the built-in JSON checks", async () => {
    await code.run("View: Focus Problems (Errors, Warnings, Infos)");
    await code.row("retire_refunds.sql").waitFor();

    await code.goTo("sql/reports/best_districts.sql", "SELECT |district");
    await code.page.keyboard.insertText("no_");
    await code.row(/no_district.*unresolved-column/).waitFor();
    await code.run("File: Revert File");
    await code.row("no_district").waitFor({ state: "detached" });

    await code.goTo("artifacts/docks.dataset.json", '"title": "Dock availability",|');
    await code.page.keyboard.insertText(",");
    await code.row(/Property expected.*json/).waitFor();
    await code.run("View: Toggle Panel Visibility");
  });

  code.test("completion opens by itself after a dot", async () => {
    await code.goTo("sql/mart/availability.sql", "GROUP BY s.name|");
    await code.page.keyboard.type(", s.");
    await code.page.locator(".suggest-widget.visible .monaco-list-row", { hasText: "district" }).waitFor();
  });

  code.test("completion opens by itself inside a JSON string", async () => {
    await code.goTo("artifacts/reading-to-status.mapping.json", '"$.free|"');
    for (let typed = "free".length; typed > 0; typed--) {
      await code.page.keyboard.press("Backspace");
    }
    await code.page.keyboard.type("s");
    await code.page.locator(".suggest-widget.visible .monaco-list-row", { hasText: "sid" }).click();
    await code.page.locator(".view-line", { hasText: /freeBikes.*"\$\.sid"\s}/ }).waitFor();
  });

  code.test("completion replaces a whole URN", async () => {
    await code.goTo("artifacts/docks.dataset.json", '"pipelineRefs": [|');
    await code.page.keyboard.insertText('"", ');
    for (let rest = '", '.length; rest > 0; rest--) {
      await code.page.keyboard.press("ArrowLeft");
    }
    await code.page.keyboard.type("urn:core:ci");
    await code.page.locator(".suggest-widget.visible .monaco-list-row", { hasText: "Dock import" }).first().click();
    await code.page.locator(".view-line", { hasText: /\["urn:core:city:bikeshare:pipeline:mobility:DockImport[:.\d]*",/ }).waitFor();
  });

  code.test("the dependents tree unfolds, and leads to the use", async () => {
    await code.goTo("sql/raw/tables.sql", "|fare_cents ");
    await code.run("forge-lsp: Show Dependents");
    await code.row("staging.trips.net_fare").locator(".monaco-tl-twistie").click();
    await code.row("mart.revenue.total").click();
    await code.isAt("revenue.sql", 10);

    await code.goTo("sql/mart/revenue.sql", "AS |total");
    await code.run("forge-lsp: Show Dependencies");
    await code.row("raw.trip.fare_cents").waitFor({ state: "detached" });
    await code.row("staging.trips.net_fare").locator(".monaco-tl-twistie").click();
    await code.row("raw.trip.refund_cents").waitFor();
  });

  code.test("a code lens fills the dependents tree", async () => {
    await code.goTo("sql/staging/trips.sql", "|CREATE VIEW");
    await code.page.locator(".codelens-decoration a", { hasText: /dependent/ }).first().click();
    await code.row(/^mart\.revenue(?!\.)/).waitFor();
  });

  code.test("the breadcrumbs of an artifact stay those of its JSON", async () => {
    await code.goTo("artifacts/dock-reading.schema.json", '"|free"');
    await code.page.locator(".monaco-breadcrumbs", { hasText: /schema\.json\W*properties\W*free/ }).waitFor();
  });

  code.test("rename changes a column in every file", async () => {
    await code.goTo("sql/staging/trips.sql", "AS |net_fare");
    await rename("takings");
    await isSaved("sql/staging/trips.sql", /AS takings/);
    await isSaved("sql/mart/revenue.sql", /sum\(f\.takings\)/);
  });

  code.test("rename adds a migration, and leaves the past ones alone", async () => {
    await code.goTo("shop/query.sql", "SELECT |colour");
    await rename("shade");
    await isSaved("shop/query.sql", /SELECT shade/);
    const added = (await readdir(path.join(code.workspace, "shop/migrations"))).find((name) => name.startsWith("003"));
    await isSaved(`shop/migrations/${added ?? "003"}`, /RENAME COLUMN colour TO shade/);
    assert.equal(await code.read("shop/migrations/002_colour.sql"), shop["shop/migrations/002_colour.sql"]);
  });
});
