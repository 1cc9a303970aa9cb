// The panel that hosts the graph view. It only passes messages between the view, the editor and the server.
import { randomUUID } from "node:crypto";

import * as vscode from "vscode";
import type { Location, TextDocumentPositionParams } from "vscode-languageclient/node";

import { Debounced } from "./debounce";
import { cursorOf, isAnalysed, rangeOf } from "./documents";
import { reasonOf } from "./messages";
import { graphRequest } from "./protocol";
import type { Server } from "./server";

type FromView = { type: "ready" } | ({ type: "open" } & Location) | { type: "request"; id: unknown; params: unknown };

type ToView =
  | { type: "show" | "cursor"; params: TextDocumentPositionParams }
  | { type: "changed" }
  | { type: "reply"; id: unknown; result: unknown }
  | { type: "reply"; id: unknown; error: string };

function page(webview: vscode.Webview, assets: vscode.Uri): string {
  const nonce = randomUUID();
  const address = (file: string) => webview.asWebviewUri(vscode.Uri.joinPath(assets, file)).toString();
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Lineage</title>
<link rel="stylesheet" href="${address("view.css")}">
<script defer nonce="${nonce}" src="${address("view.js")}"></script>
</head>
<body></body>
</html>`;
}

export class GraphPanel implements vscode.Disposable {
  private panel?: vscode.WebviewPanel;
  /** What to show when the view has loaded, which it does again after a move to another window. */
  private subject?: TextDocumentPositionParams;
  /** Where the code is, so that a jump to the source does not cover the graph. */
  private codeColumn = vscode.ViewColumn.One;
  /** The cursor that the view itself has set. Following it would move the graph from under the click. */
  private jump?: { uri: vscode.Uri; range: vscode.Range };

  constructor(
    private readonly server: Server,
    private readonly assets: vscode.Uri,
  ) {}

  show(params: TextDocumentPositionParams): void {
    this.subject = params;
    this.codeColumn = vscode.window.activeTextEditor?.viewColumn ?? this.codeColumn;
    if (this.panel) {
      this.panel.reveal(undefined, true);
      this.post({ type: "show", params });
    } else {
      this.panel = this.createPanel();
    }
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private createPanel(): vscode.WebviewPanel {
    const panel = vscode.window.createWebviewPanel(
      "forge-lsp.graph",
      "Lineage",
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, enableForms: false, retainContextWhenHidden: true, localResourceRoots: [this.assets] },
    );
    const cursorMoves = new Debounced(200, () => this.followCursor());
    const subscriptions = vscode.Disposable.from(
      cursorMoves,
      panel.webview.onDidReceiveMessage((message: FromView) => this.receive(message)),
      vscode.window.onDidChangeTextEditorSelection(cursorMoves.trigger),
      vscode.window.onDidChangeActiveTextEditor(cursorMoves.trigger),
      this.server.onDidChangeAnswers(() => this.post({ type: "changed" })),
    );
    panel.onDidDispose(() => {
      subscriptions.dispose();
      this.panel = undefined;
    });
    panel.webview.html = page(panel.webview, this.assets);
    return panel;
  }

  private post(message: ToView): void {
    void this.panel?.webview.postMessage(message);
  }

  private async receive(message: FromView): Promise<void> {
    switch (message.type) {
      case "ready":
        if (this.subject) {
          this.post({ type: "show", params: this.subject });
        }
        return;
      case "open":
        return this.open(message);
      case "request":
        try {
          const client = await this.server.connection();
          this.post({ type: "reply", id: message.id, result: await client.sendRequest(graphRequest, message.params) });
        } catch (error) {
          this.post({ type: "reply", id: message.id, error: reasonOf(error) });
        }
    }
  }

  private async open(location: Location): Promise<void> {
    const uri = vscode.Uri.parse(location.uri);
    if (uri.scheme !== "file" && uri.scheme !== "untitled") {
      return;
    }
    this.jump = { uri, range: rangeOf(location) };
    const viewColumn = this.codeColumn === this.panel?.viewColumn ? vscode.ViewColumn.Beside : this.codeColumn;
    await vscode.window.showTextDocument(uri, { viewColumn, selection: this.jump.range });
  }

  private followCursor(): void {
    const editor = vscode.window.activeTextEditor;
    if (!editor || !isAnalysed(editor.document)) {
      return;
    }
    this.codeColumn = editor.viewColumn ?? this.codeColumn;
    if (this.jump?.uri.toString() === editor.document.uri.toString() && this.jump.range.isEqual(editor.selection)) {
      return;
    }
    this.jump = undefined;
    if (vscode.workspace.getConfiguration("forge-lsp.graph").get<boolean>("followCursor", true)) {
      this.post({ type: "cursor", params: cursorOf(editor) });
    }
  }
}
