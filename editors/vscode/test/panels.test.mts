import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { readdir, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { after, before, describe } from "node:test";

import { skip } from "./rig.mts";
import { briefly, eventually, Workbench } from "./workbench.mts";

describe("the graph and the delete preview", { skip }, () => {
  const code = new Workbench();
  const card = (name: string) => code.graph.locator(`.card[data-name="${name}"]`);
  const column = (of: string, name: string, state = "") => card(of).locator(`.column${state}[data-name="${name}"]`);
  const inWorkspace = (file: string) => path.join(code.workspace, file);
  before(() => code.launch());
  after(() => code.stop());

  code.test("the graph lights a column's path, and a click leads back to the source", async () => {
    await code.goTo("sql/mart/revenue.sql", "AS |total");
    await code.run("forge-lsp: Show Lineage Graph");
    await column("staging.trips", "net_fare", ".lit").hover();
    await column("staging.trips", "net_fare").locator(".source").click();
    await code.isAt("trips.sql", 5);
    assert.ok(await card("mart.revenue").isVisible(), "the source has covered the graph");
  });

  code.test("the graph follows the cursor and the disk", async () => {
    await code.goTo("sql/mart/availability.sql", "AS |share_free");
    await column("raw.dock_status", "freeBikes", ".lit").waitFor();
    await writeFile(inWorkspace("sql/late.sql"), "CREATE VIEW mart.late AS SELECT share_free FROM mart.availability;");
    await card("mart.late").waitFor();
    await rm(inWorkspace("sql/late.sql"));
    await card("mart.late").waitFor({ state: "detached" });
    await code.run("View: Close All Editor Groups");
  });

  code.test("a blocked delete lists its blockers and offers no button", async () => {
    await code.goTo("artifacts/dock-reading.schema.json", '"|free"');
    await code.run("forge-lsp: Preview Delete");
    await code.row("Blocked by 3 dependents").waitFor();
    assert.equal(await code.row(/^Delete \d/).count(), 0);
    await code.row('mapping "Reading to status"').click();
    await code.isAt("reading-to-status.mapping.json", 10);
  });

  code.test("the preview notices when the last blocker goes, and never turns to another name", async () => {
    await writeFile(inWorkspace("holder.json"), '{"$id": "urn:core:t:o:element:d:Holder", "$ref": "urn:core:t:o:element:d:Held"}');
    await writeFile(inWorkspace("held.json"), '{"$id": "urn:core:t:o:element:d:Held"}');
    await code.goTo("held.json", '"|urn');
    await code.hover("Held by");
    await code.run("forge-lsp: Preview Delete");
    await code.row("Blocked by 1 dependent").waitFor();
    await rm(inWorkspace("holder.json"));
    await code.row("Safe to delete").waitFor();

    await code.goTo("held.json", "d:|Held");
    await code.page.keyboard.insertText("Other");
    await code.page.getByText("has moved or is gone").waitFor();
    assert.equal(await code.row(/^Delete \d/).count(), 0);
  });

  code.test("Delete safely previews, deletes and keeps copies", async () => {
    await code.goTo("artifacts/docks.dataset.json", '"id": "|urn');
    await eventually(async () => {
      await code.run("Refactor...");
      await code.page.locator(".action-widget .monaco-list-row", { hasText: /Delete safely$/ }).waitFor(briefly);
    });
    await code.page.keyboard.press("Enter");
    await code.row("Delete 1 file").waitFor();
    await code.row("With what nothing else holds").getByRole("checkbox").click();
    await code.row('pipeline "Dock import"').waitFor();
    assert.ok(existsSync(inWorkspace("artifacts/docks.dataset.json")), "the preview has deleted");

    await code.row("Delete 7 files").click();
    await code.notification("Deleted. Copies are in").waitFor();
    await code.page.locator(".tab", { hasText: "docks.dataset.json" }).waitFor({ state: "detached" });
    assert.deepEqual(await readdir(inWorkspace("artifacts")), []);
    const copies = await readdir(path.join(code.scratch, "store/trash"), { recursive: true });
    assert.equal(copies.filter((file) => file.endsWith(".json")).length, 7);
  });
});
