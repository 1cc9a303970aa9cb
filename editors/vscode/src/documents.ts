// Which documents the server reads, and the ways between its places and the editor's.
import * as vscode from "vscode";
import type { Location, TextDocumentPositionParams } from "vscode-languageclient/node";

export const analysedFiles = "**/{*.sql,*.pgsql,*.psql,*.ddl,*.json,*.xsd,forge-lsp.toml}";

// By file name too, since other extensions give these files languages of their own.
export const documentSelector = [
  { scheme: "file", pattern: analysedFiles },
  { scheme: "file", language: "sql" },
  { scheme: "untitled", language: "sql" },
];

// The server registers these itself, once it runs.
let pluginSelector: vscode.DocumentFilter[] = [];

/** Takes the globs of the user's plugins, which count from a workspace folder, and adds the files of dbt projects. */
export async function setPluginFiles(globs: string[]): Promise<void> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  const projects = await vscode.workspace.findFiles("**/dbt_project.yml", "**/{node_modules,dbt_packages}/**");
  pluginSelector = [
    ...folders.flatMap((folder) => globs.map((glob) => new vscode.RelativePattern(folder, glob))),
    ...projects.map((file) => new vscode.RelativePattern(vscode.Uri.joinPath(file, ".."), "**/*.{yml,yaml,csv}")),
  ].map((pattern) => ({ scheme: "file", pattern }));
}

function isForPlugin(document: vscode.TextDocument): boolean {
  return vscode.languages.match(pluginSelector, document) > 0;
}

export function isSentToServer(document: vscode.TextDocument): boolean {
  return vscode.languages.match(documentSelector, document) > 0 || isForPlugin(document);
}

/** Leaves out ordinary JSON, so that a package.json starts no server and gets no menu items. */
export function isAnalysed(document: vscode.TextDocument): boolean {
  const isOrdinaryJson = () => document.fileName.endsWith(".json") && !/urn:core:|civitasconnect\.digital/.test(document.getText());
  return isForPlugin(document) || (isSentToServer(document) && !isOrdinaryJson());
}

export function cursorOf(editor: vscode.TextEditor): TextDocumentPositionParams {
  // From the start, as the end of a selected name may touch the next one.
  const { line, character } = editor.selection.start;
  return { textDocument: { uri: editor.document.uri.toString() }, position: { line, character } };
}

export function rangeOf({ range: { start, end } }: Location): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}
