// Bundles src into dist, which the Go package embeds.
import { readFileSync } from "node:fs";
import { build } from "esbuild";

const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");
const bundled = Object.entries(JSON.parse(read("package-lock.json")).packages).filter(([path, entry]) => path && !entry.dev);
const notices = bundled.map(([path, { version }]) => `/*! ${path.replace("node_modules/", "")} ${version}\n\n${read(`${path}/LICENSE`)}*/`);

await build({
  absWorkingDir: import.meta.dirname,
  entryPoints: [
    { in: "src/main.ts", out: "view" },
    { in: "src/style/index.css", out: "view" },
  ],
  outdir: "dist",
  bundle: true,
  minify: true,
  target: ["chrome120", "firefox121", "safari17"],
  legalComments: "none",
  // A browser hashes an inline script after turning CRLF into LF.
  banner: { js: notices.join("\n").replaceAll("\r", "") },
});
