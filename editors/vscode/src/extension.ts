// Wires the server, the views and the commands together.
import * as vscode from "vscode";
import type { TextDocumentPositionParams } from "vscode-languageclient/node";

import { DeletePreview } from "./deletePreview";
import { DependentsTree } from "./dependents";
import { cursorOf, isAnalysed, isSentToServer, setPluginFiles } from "./documents";
import { GraphPanel } from "./graph";
import { inform, reasonOf } from "./messages";
import { findPluginFiles } from "./program";
import { deleteCommand, type Deletion } from "./protocol";
import { Server } from "./server";
import { registerStatusItem } from "./status";

let running: Server | undefined;

/** Registers a command about a name: the one that a code lens passes, or else the one under the cursor. */
function registerAtCursor(command: string, run: (params: TextDocumentPositionParams) => Promise<void> | void): vscode.Disposable {
  return vscode.commands.registerCommand(command, async (argument?: TextDocumentPositionParams | vscode.Uri) => {
    // A menu passes the URI of its editor, which need not be the active one.
    const editors = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors];
    const editor = editors.find((e) => e && (argument instanceof vscode.Uri ? e.document.uri.toString() === argument.toString() : isSentToServer(e.document)));
    const params = argument && "textDocument" in argument ? argument : editor && cursorOf(editor);
    if (!params) {
      inform("Open an SQL file or an artifact first.");
      return;
    }
    try {
      await run(params);
    } catch (error) {
      inform(reasonOf(error));
    }
  });
}

/** Starts the server with the first document that needs it, and shows the menu items only for such documents. */
function followDocuments(server: Server, extensionPath: string): vscode.Disposable {
  const look = () => {
    const document = vscode.window.activeTextEditor?.document;
    void vscode.commands.executeCommand("setContext", "forge-lsp.editorIsAnalysed", document !== undefined && isAnalysed(document));
    if (vscode.window.visibleTextEditors.some((editor) => isAnalysed(editor.document))) {
      void server.start();
    }
  };
  const askForPlugins = async () => {
    try {
      await setPluginFiles(vscode.workspace.isTrusted ? await findPluginFiles(extensionPath) : []);
      look();
    } catch (error) {
      server.log.warn(`The plugins cannot be listed: ${reasonOf(error)}`);
    }
  };
  look();
  void askForPlugins();
  // A change of language counts as opening.
  const events = [vscode.window.onDidChangeActiveTextEditor, vscode.workspace.onDidOpenTextDocument, vscode.workspace.onDidSaveTextDocument];
  return vscode.Disposable.from(
    ...events.map((event) => event(look)),
    vscode.workspace.onDidGrantWorkspaceTrust(askForPlugins),
    vscode.workspace.onDidChangeWorkspaceFolders(askForPlugins),
    server.onDidChangeStatus(({ state }) => state === "running" && askForPlugins()),
  );
}

export function activate(context: vscode.ExtensionContext): void {
  // The "Delete safely" code actions lead to the preview, in place of the server's own question.
  const server: Server = new Server(context.extensionPath, (command, args, next): unknown => {
    const [deletion] = args as [Deletion?];
    return command === deleteCommand && deletion ? preview.show({ textDocument: { uri: deletion.uri }, cascade: deletion.cascade }) : next(command, args);
  });
  running = server;
  const graph = new GraphPanel(server, context.extensionUri);
  const dependents = new DependentsTree(server);
  const preview = new DeletePreview(server);
  context.subscriptions.push(
    server,
    graph,
    dependents,
    preview,
    registerStatusItem(server),
    registerAtCursor("forge-lsp.showGraph", (params) => graph.show(params)),
    registerAtCursor("forge-lsp.showDependents", (params) => dependents.show(params, "Dependents")),
    registerAtCursor("forge-lsp.showDependencies", (params) => dependents.show(params, "Dependencies")),
    registerAtCursor("forge-lsp.previewDelete", (params) => preview.show({ ...params, cascade: false })),
    vscode.commands.registerCommand("forge-lsp.restart", () => {
      server.log.info("Restarting on request");
      return server.restart();
    }),
    vscode.commands.registerCommand("forge-lsp.showLog", () => server.log.show()),
    followDocuments(server, context.extensionPath),
  );
}

export function deactivate(): Promise<void> | undefined {
  return running?.stop();
}
