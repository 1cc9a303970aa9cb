// Plays the editor between the view and a real server.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { createMessageConnection } from "vscode-jsonrpc/node";
import { binary, env, packageRoot, workspace } from "./rig.js";

const asset = (name) => pathToFileURL(path.join(packageRoot, "dist", name)).href;
const shell = `<!doctype html><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src file:; script-src 'nonce-n'">
<link rel="stylesheet" href="${asset("view.css")}"><body class="vscode-dark"><script nonce="n" src="${asset("view.js")}"></script>`;

export class Editor {
  root = workspace();
  /** What the view has asked to open. */
  opened = [];
  /** If set, what requests fail with. */
  failure;

  static async start(view, context) {
    const editor = new Editor(view.page);
    const server = spawn(binary, ["serve"], { env, stdio: ["pipe", "pipe", "inherit"] });
    const connection = (editor.connection = createMessageConnection(server.stdout, server.stdin));
    connection.listen();
    context.after(async () => {
      await connection.sendRequest("shutdown");
      await Promise.all([once(server, "exit"), connection.sendNotification("exit")]);
    });
    await connection.sendRequest("initialize", { rootUri: pathToFileURL(editor.root).href, capabilities: {} });
    await connection.sendNotification("initialized", {});

    const ready = new Promise((resolve) => (editor.ready = resolve));
    await view.page.exposeFunction("toEditor", (message) => editor.#receive(message));
    await view.page.addInitScript(() => {
      window.inFlight = 0;
      window.acquireVsCodeApi = () => ({
        postMessage(message) {
          window.inFlight++;
          window.toEditor(message).then((reply) => {
            window.inFlight--;
            window.dispatchEvent(new MessageEvent("message", { data: reply }));
          });
        },
      });
    });
    await view.load(shell);
    await ready;
    return editor;
  }

  constructor(page) {
    this.page = page;
  }

  async #receive({ type, id, params, uri, range }) {
    if (type === "request") {
      return this.failure ? { type: "reply", id, error: this.failure } : { type: "reply", id, result: await this.connection.sendRequest("forge/graph", params) };
    }
    if (type === "open") {
      this.opened.push({ uri, range });
    }
    this.ready();
    return { type: "done" };
  }

  uri = (file) => pathToFileURL(path.join(this.root, file)).href;
  read = (file) => readFileSync(path.join(this.root, file), "utf8");

  /** Sends a message, and waits until the view has had every answer that it asks for. */
  async send(message) {
    await this.page.evaluate((data) => window.dispatchEvent(new MessageEvent("message", { data })), message);
    await this.page.waitForFunction(() => window.inFlight === 0);
  }

  /** Sends `show` or `cursor` for the start of some text. */
  at(type, file, text) {
    const lines = this.read(file).split(text)[0].split("\n");
    return this.send({ type, params: { textDocument: { uri: this.uri(file) }, position: { line: lines.length - 1, character: lines.at(-1).length } } });
  }

  async edit(file, old, replacement) {
    const text = this.read(file).replace(old, replacement);
    await this.connection.sendNotification("textDocument/didOpen", { textDocument: { uri: this.uri(file), languageId: "sql", version: 1, text } });
    await this.send({ type: "changed" });
  }
}
