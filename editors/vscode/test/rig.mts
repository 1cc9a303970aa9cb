// Starts real VS Code (code-server) with the packaged extension, and a browser to drive it.
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { cp, mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

import { type Browser, chromium, type Page } from "playwright-core";

/** How long any one condition may take to come true, on a small and busy machine. */
export const patience = 90_000;

export const project = path.resolve(import.meta.dirname, "../../..");
const vsix = process.env.FORGE_LSP_VSIX ?? path.join(project, "bin/forge-lsp.vsix");

function findProgram(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  return names.flatMap((name) => folders.map((folder) => path.join(folder, name))).find((file) => existsSync(file));
}

const codeServer = findProgram("code-server") ?? "";
const browserProgram = findProgram("chromium", "chromium-browser", "google-chrome") ?? "";

/** Why the tests cannot run here, if so. Users may lack a program, but CI must not. */
export const skip = (!codeServer && "code-server is not installed") || (!browserProgram && "chromium is not installed");
if (skip && process.env.CI) {
  throw new Error(skip);
}

const quietSettings = {
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.reduceMotion": "on",
  "chat.disableAIFeatures": true,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "json.schemaDownload.enable": false,
  "telemetry.telemetryLevel": "off",
  "security.workspace.trust.startupPrompt": "never",
  "git.enabled": false,
  "files.autoSave": "off",
  "editor.minimap.enabled": false,
  "editor.wordBasedSuggestions": "off", // or they could pass for the server's
};

const browserFlags = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  "--no-first-run",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

export interface Options {
  /** The folder to open a copy of. */
  folder?: string;
  /** Files to add to the copy. */
  files?: Record<string, string>;
  untrusted?: boolean;
  /** The content of the user's own settings.toml. */
  userSettings?: string;
}

async function save(file: string, content: string): Promise<void> {
  await mkdir(path.dirname(file), { recursive: true });
  await writeFile(file, content, { mode: content.startsWith("#!") ? 0o700 : 0o600 });
}

async function listeningAddress(output: NodeJS.ReadableStream): Promise<string> {
  for await (const line of createInterface(output)) {
    const address = /listening on (http:\S+)/.exec(line)?.[1];
    if (address) {
      return address;
    }
  }
  throw new Error("code-server ended before it listened");
}

export class Rig {
  /** Holds all that a run writes: the workspace, the editor's data and the store. */
  scratch = "";
  private server?: ChildProcess;
  private browser?: Browser;

  get workspace(): string {
    return path.join(this.scratch, "example");
  }

  async start({ folder = path.join(project, "testdata/example"), files = {}, untrusted, userSettings = "" }: Options = {}): Promise<Page> {
    this.scratch = await realpath(await mkdtemp(path.join(tmpdir(), "forge-lsp-vscode-")));
    await cp(folder, this.workspace, { recursive: true });
    for (const [name, content] of Object.entries(files)) {
      await save(path.join(this.workspace, name), content);
    }
    await save(path.join(this.scratch, "data/User/settings.json"), JSON.stringify(quietSettings));
    await save(path.join(this.scratch, "settings.toml"), userSettings);
    const address = await this.startEditor(untrusted ? [] : ["--disable-workspace-trust"]);

    this.browser = await chromium.launch({ executablePath: browserProgram, args: browserFlags, timeout: patience });
    const page = await this.browser.newPage({ viewport: { width: 1500, height: 860 } });
    page.setDefaultTimeout(patience);
    await page.goto(`${address}?folder=${encodeURIComponent(this.workspace)}`);
    await page.locator(".explorer-folders-view .monaco-list-row").first().waitFor();
    return page;
  }

  /** Replaces the settings that only the machine's owner can make. */
  setMachineSettings(settings: Record<string, unknown>): Promise<void> {
    return save(path.join(this.scratch, "data/Machine/settings.json"), JSON.stringify(settings));
  }

  async stop(): Promise<void> {
    await this.browser?.close();
    this.killEditor();
    await rm(this.scratch, { recursive: true, force: true, maxRetries: 10 });
  }

  private killEditor(): void {
    if (this.server?.pid !== undefined && this.server.exitCode === null) {
      process.kill(-this.server.pid, "SIGKILL"); // the whole group: the launcher is a shell script
    }
    this.server = undefined;
  }

  private async startEditor(flags: string[]): Promise<string> {
    const within = (name: string) => path.join(this.scratch, name);
    const env = {
      ...process.env,
      PATH: `${path.dirname(codeServer)}${path.delimiter}${process.env.PATH ?? ""}`, // for the Node.js that came with it
      EXTENSIONS_GALLERY: "{}",
      DATAFORGE_HOME: within("store"),
      FORGE_LSP_SETTINGS: within("settings.toml"),
      XDG_CONFIG_HOME: within("config"),
      XDG_DATA_HOME: within("share"),
    };
    const folders = ["--user-data-dir", within("data"), "--extensions-dir", within("extensions")];
    await this.setMachineSettings({});
    await promisify(execFile)(codeServer, [...folders, "--install-extension", vsix], { env });
    const local = ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-proxy", "--disable-telemetry", "--disable-update-check"];
    const server = spawn(codeServer, [...folders, ...local, ...flags], { env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
    this.server = server;
    process.once("exit", () => this.killEditor()); // Ctrl-C does not reach a group of its own
    const address = await listeningAddress(server.stdout);
    server.stdout.resume();
    return address;
  }
}
