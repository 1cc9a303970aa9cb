import path from "node:path";

import * as vscode from "vscode";
import type { Location } from "vscode-languageclient/node";

import { rangeOf } from "./documents";

/** A row of a tree. Its children are asked for when it is unfolded. */
export interface Row extends Omit<vscode.TreeItem, "label"> {
  label: string;
  children?: () => Row[] | Promise<Row[]>;
}

/** Returns a row that leads to a location. via is the role or edge type of what is there. */
export function placeRow(label: string, location: Location, via = ""): Row {
  const uri = vscode.Uri.parse(location.uri);
  const describe = (file: string) => [via.replaceAll("_", " "), `${file}:${location.range.start.line + 1}`].filter(Boolean).join(" · ");
  return {
    label,
    description: describe(path.posix.basename(uri.path)),
    tooltip: `${label}\n${describe(vscode.workspace.asRelativePath(uri))}`,
    command: { title: "Open", command: "vscode.open", arguments: [uri, { selection: rangeOf(location) }] },
  };
}

/** A tree in the side bar, which is there only from the time that it has something to show until it is closed. */
export class SideView implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  readonly tree: vscode.TreeView<Row>;
  private readonly closeCommand: vscode.Disposable;
  private rows: Row[] = [];

  constructor(private readonly id: string) {
    this.tree = vscode.window.createTreeView(id, { treeDataProvider: this });
    this.closeCommand = vscode.commands.registerCommand(`${id}.close`, () => this.close());
  }

  get isOpen(): boolean {
    return this.rows.length > 0;
  }

  fill(rows: Row[]): void {
    this.rows = rows;
    this.changed.fire();
  }

  async reveal(): Promise<void> {
    await vscode.commands.executeCommand("setContext", `${this.id}.shown`, true);
    await vscode.commands.executeCommand(`${this.id}.focus`);
  }

  async close(): Promise<void> {
    this.fill([]);
    await vscode.commands.executeCommand("setContext", `${this.id}.shown`, false);
  }

  getTreeItem(row: Row): vscode.TreeItem {
    return Object.assign(new vscode.TreeItem(row.label), row);
  }

  getChildren(row?: Row): vscode.ProviderResult<Row[]> {
    return row ? row.children?.() : this.rows;
  }

  dispose(): void {
    vscode.Disposable.from(this.closeCommand, this.tree, this.changed).dispose();
  }
}
