import assert from "node:assert/strict";
import { eventually, viewTest, workspace } from "./rig.js";

const example = workspace();
const series = (count, line) => Array.from({ length: count }, (_, index) => line(index));

viewTest("a column's path runs from a payload to a view, with filters apart from values", async (view) => {
  await view.lineage("mart.availability.share_free", example);
  assert.deepEqual(await view.columns(".lit:not(.filters)"), [
    "Dock reading.free",
    "Reading to status.freeBikes",
    "mart.availability.share_free",
    "raw.dock_status.freeBikes",
    "raw.station.docks",
  ]);
  assert.deepEqual(await view.columns(".lit.filters"), ["raw.dock_status.stationId", "raw.station.id", "raw.station.name"]);
  assert.deepEqual([await view.count(".wire.value.lit"), await view.count(".wire.filter.lit")], [4, 3]);
  await view.press("w");
  assert.equal(await view.count(".wire.filter"), 0);
});

viewTest("picking lights up and down, and leaves the row under the pointer", async (view) => {
  await view.lineage("mart.revenue", example);
  assert.deepEqual(await view.columns(".lit"), []);
  const row = view.column("staging.trips", "net_fare");
  const before = await row.boundingBox();
  await row.click();
  assert.deepEqual(await view.columns(".lit:not(.filters)"), ["mart.revenue.total", "raw.trip.fare_cents", "raw.trip.refund_cents", "staging.trips.net_fare"]);
  assert.equal(await view.count('.card.lit[data-name="sql/reports/best_districts.sql"]'), 1);
  assert.ok(Math.abs((await row.boundingBox()).y - before.y) <= 1);

  await row.locator(".source").click();
  assert.equal(await view.text(".summary .place"), "sql/staging/trips.sql:5");
  assert.match(await view.page.locator(".summary .place").getAttribute("href"), /^vscode:\/\/file\/.*\/sql\/staging\/trips\.sql:5:\d+$/);
});

viewTest("depth, expanding, tracing and going back", async (view) => {
  await view.lineage("mart.revenue.total", example);
  const fewer = view.page.getByTitle("Fewer steps upstream");
  await fewer.click({ clickCount: 2 });
  const near = ["mart.revenue", "raw.station", "sql/reports/best_districts.sql", "staging.trips"];
  await eventually(view.cards, near);
  await view.card("staging.trips").locator(".more.up.onward").click();
  await eventually(view.cards, [...near, "raw.trip"].sort());

  await view.column("raw.trip", "fare_cents").dblclick();
  await eventually(() => view.text(".subject"), "raw.trip.fare_cents");
  assert.equal(await view.card("raw.station").count(), 0);
  await view.press("Backspace");
  await eventually(view.cards, [...near, "raw.trip"].sort());
});

viewTest("--downstream opens on the dependents", async (view) => {
  await view.lineage("staging.trips.net_fare", example, "--downstream");
  assert.deepEqual(await view.cards(), ["mart.revenue", "sql/reports/best_districts.sql", "staging.trips"]);
});

viewTest("a wide table is folded, and search finds what is folded", async (view) => {
  const sql = `CREATE TABLE wide (${series(200, (index) => `c${index} int`).join()}); CREATE VIEW v AS SELECT c7 FROM wide;`;
  await view.lineage("v.c7", workspace({ "a.sql": sql }));
  assert.deepEqual(await view.columns(""), ["public.v.c7", "public.wide.c7"]);
  assert.equal(await view.text(".fold"), "199 more columns");
  await view.press("/");
  await view.page.keyboard.type("wide c150");
  await view.press("Enter");
  assert.deepEqual(await view.columns(".picked:focus"), ["public.wide.c150"]);
  await view.press("e");
  assert.equal(await view.count(".column"), 201);
});

viewTest("the keyboard alone follows wires and picks", async (view) => {
  await view.lineage("mart.revenue.total", example);
  await view.press("ArrowLeft");
  assert.deepEqual(await view.columns(":focus"), ["mart.revenue.total"]);
  await view.press("ArrowLeft");
  assert.deepEqual(await view.columns(":focus"), ["staging.trips.net_fare"]);
  await view.press("ArrowUp", "Enter");
  assert.deepEqual(await view.columns(".picked:focus"), ["staging.trips.ended_at"]);
  await view.press("Escape");
  assert.deepEqual(await view.columns(".lit"), []);
  await view.press("?");
  assert.ok(await view.page.getByRole("dialog").isVisible());
});

viewTest("dragging pans without picking, and the wheel zooms", async (view) => {
  await view.lineage("mart.revenue", example);
  const card = view.card("staging.trips");
  const { x, y, width } = await card.boundingBox();
  const { mouse, keyboard } = view.page;
  await mouse.move(x + 60, y + 20);
  await mouse.down();
  await mouse.move(x + 160, y + 20, { steps: 4 });
  await mouse.up();
  await eventually(async () => Math.round((await card.boundingBox()).x - x), 100);
  assert.equal(await view.count(".picked"), 0);
  await keyboard.down("Control");
  await mouse.wheel(0, 100);
  await eventually(async () => (await card.boundingBox()).width < 0.9 * width, true);
});

viewTest("names stay text", async (view) => {
  const [table, column] = ["</script><img src=x onerror=alert(1)>", "<!--<script><b>&amp;"];
  await view.lineage("v", workspace({ "<i>.sql": `CREATE TABLE "${table}" ("${column}" int); CREATE VIEW v AS SELECT * FROM "${table}";` }));
  assert.deepEqual(await view.columns(""), [`public.${table}.${column}`, `public.v.${column}`]);
  assert.equal(await view.text(".summary .place"), "<i>.sql:1");
  assert.equal(await view.count("img, b, i"), 0);
});

viewTest("what is undefined, unresolved or out of sight says so", async (view) => {
  const files = {
    "a.sql": "CREATE TABLE t (a int); CREATE VIEW v AS SELECT t.a + t.gone AS n, e.x FROM t, elsewhere e;",
    "broken.sql": "SELECT FROM FROM t;",
    "function.sql": "CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT n FROM v';",
  };
  await view.lineage("v", workspace(files));
  assert.deepEqual(await view.cards(), ["public.elsewhere", "public.f()", "public.t", "public.v"]);
  assert.equal(await view.text(".card.undefined .context"), "public · not defined");
  assert.equal(await view.column("public.v", "n").locator(".doubt").count(), 1);
  assert.equal(await view.text(".incomplete"), "This lineage is incomplete");
  await view.card("public.t").locator(".head").click();
  assert.equal(await view.text(".gap .place"), "broken.sql:1");
});

viewTest("a cycle is drawn, and no two cards overlap", async (view) => {
  const tables = series(40, (index) => `CREATE TABLE t${index} (a int, b int, c int);`);
  const copies = series(80, (index) => `INSERT INTO t${index % 40} SELECT * FROM t${(index * 7 + (index >> 3)) % 40};`);
  await view.lineage("t1", workspace({ "a.sql": [...tables, ...copies].join("\n") }));
  await view.column("public.t1", "a").click();
  const boxes = await view.page.locator(".card").evaluateAll((cards) => cards.map((card) => card.getBoundingClientRect().toJSON()));
  const overlap = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  assert.ok(boxes.length > 12);
  assert.deepEqual(boxes.filter((a) => boxes.some((b) => overlap(a, b))), []);
});

viewTest("the limit on cards is visible where it applies", async (view) => {
  const views = series(450, (index) => `CREATE VIEW v${index} AS SELECT a FROM hub;`);
  await view.lineage("hub", workspace({ "a.sql": ["CREATE TABLE hub (a int);", ...views].join("\n") }));
  assert.equal(await view.count(".card"), 400);
  assert.match(await view.text(".notice"), /^Cut off at 400 cards/);
  await view.card("public.hub").getByText("+51").click();
  await eventually(async () => /^51 of them are not in this page/.test(await view.text(".notice")), true);
  await view.page.getByTitle("Fewer steps downstream").click({ clickCount: 3 });
  await eventually(view.cards, ["public.hub"]);
  assert.equal(await view.text(".notice"), "");
});

viewTest("the page follows the system's theme", async (view) => {
  await view.lineage("mart.revenue", example);
  const scheme = () => view.page.evaluate(() => getComputedStyle(document.body).colorScheme);
  assert.equal(await scheme(), "light");
  await view.page.emulateMedia({ colorScheme: "dark" });
  await eventually(scheme, "dark");
});
