// Writes bin/forge-lsp.vsix, from this folder, bin/forge-lsp and the graph view's bundle.
import { copyFile, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const extension = path.resolve(import.meta.dirname, "..");
const project = path.resolve(extension, "../..");
const stage = await mkdtemp(path.join(tmpdir(), "forge-lsp-vsix-"));

try {
  await build({
    entryPoints: [path.join(extension, "src/extension.ts")],
    outfile: path.join(stage, "extension.js"),
    bundle: true,
    platform: "node",
    target: "node20", // the extension runs on the Node.js inside VS Code, and 1.91 has this one
    external: ["vscode"],
    minify: true,
    keepNames: true,
  });
  for (const file of ["editors/vscode/package.json", "editors/vscode/README.md", "LICENSE", "bin/NOTICES", "graphview/dist/view.js", "graphview/dist/view.css"]) {
    await copyFile(path.join(project, file), path.join(stage, path.basename(file)));
  }
  const server = process.platform === "win32" ? "forge-lsp.exe" : "forge-lsp";
  await copyFile(path.join(project, "bin", server), path.join(stage, server));
  await writeFile(path.join(stage, ".vscodeignore"), ""); // all that is staged belongs in the package
  await createVSIX({
    cwd: stage,
    packagePath: path.join(project, "bin/forge-lsp.vsix"),
    target: `${process.platform}-${process.arch}`,
    dependencies: false,
    allowMissingRepository: true,
  });
} finally {
  await rm(stage, { recursive: true });
}
