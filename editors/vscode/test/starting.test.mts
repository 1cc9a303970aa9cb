import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { access, mkdir, readFile, writeFile } from "node:fs/promises";
import path from "node:path";
import { after, before, describe } from "node:test";

import { skip } from "./rig.mts";
import { eventually, Workbench } from "./workbench.mts";

const programs = {
  "planted.sh": '#!/bin/sh\ntouch "$0.ran"\n',
  "broken.sh": "#!/bin/sh\necho no such library >&2\nexit 3\n",
  // It is started in the extension's folder, where the packaged server is.
  "recording.sh": '#!/bin/sh\n[ "$1" = serve ] && echo $$ >>"$0.pids"\nexec ./forge-lsp "$@"\n',
};

describe("starting the server", { skip }, () => {
  const code = new Workbench();
  const hoverWorks = async () => {
    await code.status(/is running/).waitFor();
    await code.goTo("sql/mart/revenue.sql", "AS |total");
    await code.hover("Comes from");
  };
  before(() => code.launch({ untrusted: true, files: programs }));
  after(() => code.stop());

  code.test("it waits for trust, and then ignores the program that a repository names", async () => {
    const planted = path.join(code.workspace, "planted.sh");
    await mkdir(path.join(code.workspace, ".vscode"));
    await writeFile(path.join(code.workspace, ".vscode/settings.json"), JSON.stringify({ "forge-lsp.server.path": planted }));
    await code.goTo("sql/mart/revenue.sql", "AS |total");
    await code.status(/once you trust/).waitFor();
    assert.ok(!existsSync(path.join(code.scratch, "store")), "the server has run");

    await code.status(/once you trust/).click();
    await code.page.getByRole("button", { name: /^Trust($|,)/ }).click();
    await code.status(/is running/).waitFor();
    await code.page.keyboard.press("Escape");
    await hoverWorks();
    assert.ok(!existsSync(`${planted}.ran`), "the repository's program has run");
  });

  code.test("it says why the server cannot start, and recovers", async () => {
    for (const [program, reason] of [
      [path.join(code.scratch, "missing"), /cannot start: .*missing does not exist/],
      [path.join(code.workspace, "broken.sh"), /cannot start: .*broken.sh failed \(3\)\. no such library/],
      ["./planted.sh", /cannot start: the setting forge-lsp.server.path must be an absolute path/],
    ] as const) {
      await code.setMachineSettings({ "forge-lsp.server.path": program });
      await code.notification(reason).waitFor();
      await code.status(reason).waitFor();
    }
    await code.setMachineSettings({ "forge-lsp.server.storeHome": path.join(code.scratch, "elsewhere") });
    await hoverWorks();
    await eventually(() => access(path.join(code.scratch, "elsewhere/dataforge.duckdb")));
  });

  code.test("it comes back after a crash", async () => {
    const record = path.join(code.workspace, "recording.sh");
    const starts = async () => (await readFile(`${record}.pids`, "utf8")).trim().split("\n").map(Number);
    await code.setMachineSettings({ "forge-lsp.server.path": record });
    await eventually(starts);
    await hoverWorks();
    for (const pid of await starts()) {
      process.kill(pid, "SIGKILL");
    }
    await eventually(async () => assert.equal((await starts()).length, 2));
    await hoverWorks();
  });

  code.test("the status item restarts it", async () => {
    await code.status(/is running/).click();
    await code.row("Restart Server").click();
    await code.run("forge-lsp: Show Log");
    await code.page.locator(".output-view .view-line", { hasText: /Restarting/ }).last().waitFor();
    await hoverWorks();
  });
});
