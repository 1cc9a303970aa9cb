import path from "node:path";
import { after, before, describe } from "node:test";

import { project, skip } from "./rig.mts";
import { Workbench } from "./workbench.mts";

// The patterns overlap each other and the SQL, and yet each edit must reach the server once.
const userSettings = `[[plugin]]
name = "python"
command = ["python3", "-B", ${JSON.stringify(path.join(project, "examples/python/sql_in_python.py"))}]
files = ["**/*.py", "app/**"]
`;

const files = { "app/fares.py": 'import psycopg\n\ncur.execute("SELECT fare_cents FROM raw.trip")\n' };

const dbtFiles = {
  "shop/dbt_project.yml": "name: shop\n",
  "shop/models/sums.sql": "select 1 as total\n",
  "shop/models/schema.yml": "models:\n  - name: sums\n    columns:\n      - name: total\n",
};

describe("a plugin's files", { skip }, () => {
  const code = new Workbench();
  before(() => code.launch({ files, userSettings }));
  after(() => code.stop());

  code.test("one starts the server, and has hover, commands and diagnostics as it is typed", async () => {
    await code.goTo("app/fares.py", "SELECT |fare_cents");
    await code.hover("raw.trip.fare_cents");
    await code.page.keyboard.press("Escape");
    await code.run("forge-lsp: Show Dependents");
    await code.row("net_fare").waitFor();

    await code.goTo("app/fares.py", "SELECT |fare_cents");
    await code.page.keyboard.type("xy");
    await code.hover('column "xyfare_cents" does not exist');
  });
});

describe("a dbt project's YAML", { skip }, () => {
  const code = new Workbench();
  before(() => code.launch({ files: dbtFiles }));
  after(() => code.stop());

  code.test("it starts the server, and has hover and diagnostics as it is typed", async () => {
    await code.goTo("shop/models/schema.yml", "name: |total");
    await code.hover("dbt.sums.total");
    await code.page.keyboard.press("Escape");
    await code.page.keyboard.type("xy");
    await code.hover('column "xytotal" does not exist');
  });
});
