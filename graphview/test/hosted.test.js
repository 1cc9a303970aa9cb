import assert from "node:assert/strict";
import { Editor } from "./editor.js";
import { eventually, viewTest } from "./rig.js";

const [revenue, trips, availability] = ["sql/mart/revenue.sql", "sql/staging/trips.sql", "sql/mart/availability.sql"];

function hostedTest(name, run) {
  viewTest(name, async (view, context) => {
    const editor = await Editor.start(view, context);
    await editor.at("show", revenue, "total");
    await run(view, editor);
  });
}

hostedTest("a click goes to the source, and the cursor that it moves is not followed", async (view, editor) => {
  const row = view.column("staging.trips", "net_fare");
  await row.locator(".source").click();
  const range = { start: { line: 4, character: 63 }, end: { line: 4, character: 71 } };
  await eventually(() => editor.opened, [{ uri: editor.uri(trips), range }]);
  await view.press("Escape");
  await editor.at("cursor", trips, "net_fare");
  assert.deepEqual(await view.columns(".picked"), []);
});

hostedTest("the cursor picks within the graph and roots anew outside it, unless pinned", async (view, editor) => {
  await editor.at("cursor", trips, "net_fare");
  assert.deepEqual([await view.text(".subject"), await view.columns(".picked")], ["mart.revenue.total", ["staging.trips.net_fare"]]);
  await editor.at("cursor", trips, "SELECT");
  assert.deepEqual(await view.columns(".picked"), ["staging.trips.net_fare"]);

  await editor.at("cursor", availability, "share_free");
  assert.equal(await view.text(".subject"), "mart.availability.share_free");
  await view.page.getByTitle(/^Pin/).click();
  await editor.at("cursor", revenue, "total");
  assert.equal(await view.text(".subject"), "mart.availability.share_free");
  await editor.at("show", revenue, "total");
  assert.equal(await view.text(".subject"), "mart.revenue.total");
});

hostedTest("an edit keeps the selection and its place on the screen", async (view, editor) => {
  const row = view.column("staging.trips", "net_fare");
  await row.click();
  await view.press("Shift+ArrowDown");
  const before = await row.boundingBox();
  await editor.edit(trips, "coalesce(t.refund_cents, 0)", "t.id");
  assert.deepEqual(await view.columns(".picked"), ["staging.trips.net_fare"]);
  assert.deepEqual([await view.column("raw.trip", "id").count(), await view.column("raw.trip", "refund_cents").count()], [1, 0]);
  assert.ok(Math.abs((await row.boundingBox()).y - before.y) <= 1);
});

hostedTest("a renamed root gives way to its new name, and a removed one is marked", async (view, editor) => {
  await editor.at("show", availability, "share_free");
  await editor.edit(availability, "share_free", "share");
  assert.equal(await view.text(".subject"), "mart.availability.share");
  await editor.edit(availability, /.*/s, "");
  assert.match(await view.text(".notice"), /no longer in the workspace/);
});

hostedTest("expanding asks the server for more, which outlasts an edit", async (view, editor) => {
  await view.card("raw.station").locator(".more.down").click();
  await view.card("mart.availability").waitFor();
  await editor.edit(trips, "100.0", "10.0");
  assert.equal(await view.card("mart.availability").count(), 1);
});

hostedTest("a failed request is shown, and leaves the graph", async (view, editor) => {
  editor.failure = "the server has stopped";
  await editor.send({ type: "changed" });
  assert.match(await view.text(".notice"), /the server has stopped$/);
  assert.equal(await view.card("mart.revenue").count(), 1);
});

hostedTest("the editor's colours are used", async (view) => {
  await view.page.evaluate(() => document.documentElement.style.setProperty("--vscode-editor-background", "rgb(1, 2, 3)"));
  assert.equal(await view.page.locator(".app").evaluate((app) => getComputedStyle(app).backgroundColor), "rgb(1, 2, 3)");
});
