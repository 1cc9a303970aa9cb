// The tree of dependents or dependencies, from the server's call hierarchy.
import * as vscode from "vscode";
import {
  CallHierarchyIncomingCallsRequest,
  type CallHierarchyItem,
  CallHierarchyOutgoingCallsRequest,
  CallHierarchyPrepareRequest,
  type Location,
  SymbolKind,
  type TextDocumentPositionParams,
} from "vscode-languageclient/node";

import { inform, noNameHere } from "./messages";
import type { Server } from "./server";
import { placeRow, type Row, SideView } from "./sideView";

export type Direction = "Dependents" | "Dependencies";

/** An item, with the use that makes it a dependent, or else its definition. */
interface Neighbour {
  item: CallHierarchyItem;
  location: Location;
}

/** Up to this many rows, each is asked in advance whether it has children, so that a leaf looks like one. */
const lookAheadLimit = 100;

const icons = new Map<SymbolKind, string>([
  [SymbolKind.Field, "symbol-field"],
  [SymbolKind.File, "file-code"],
]);

function atDefinition(item: CallHierarchyItem): Neighbour {
  return { item, location: { uri: item.uri, range: item.selectionRange } };
}

export class DependentsTree implements vscode.Disposable {
  private readonly view = new SideView("forge-lsp.dependents");
  private readonly subscriptions: vscode.Disposable;
  private root?: CallHierarchyItem;
  private direction: Direction = "Dependents";

  constructor(private readonly server: Server) {
    this.subscriptions = vscode.Disposable.from(
      this.view,
      server.onDidChangeAnswers(() => this.view.isOpen && this.draw()),
      vscode.commands.registerCommand("forge-lsp.dependents.reverse", () => {
        this.direction = this.direction === "Dependents" ? "Dependencies" : "Dependents";
        return this.draw();
      }),
    );
  }

  async show(params: TextDocumentPositionParams, direction: Direction): Promise<void> {
    const client = await this.server.connection();
    const root = (await client.sendRequest(CallHierarchyPrepareRequest.type, params))?.[0];
    if (!root) {
      inform(noNameHere);
      return;
    }
    this.root = root;
    this.direction = direction;
    await this.draw();
    await this.view.reveal();
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async draw(): Promise<void> {
    const { root, direction } = this;
    if (!root) {
      return;
    }
    const row = await this.row(atDefinition(root), `${direction}/${root.name}`, true);
    if (root !== this.root || direction !== this.direction) {
      return;
    }
    const isLeaf = row.collapsibleState === vscode.TreeItemCollapsibleState.None;
    this.view.tree.title = direction;
    this.view.tree.message = isLeaf ? `It has no ${direction.toLowerCase()} in the workspace.` : undefined;
    this.view.fill([isLeaf ? row : { ...row, collapsibleState: vscode.TreeItemCollapsibleState.Expanded }]);
  }

  private async neighbours(item: CallHierarchyItem): Promise<Neighbour[]> {
    const client = await this.server.connection();
    if (this.direction === "Dependencies") {
      const calls = await client.sendRequest(CallHierarchyOutgoingCallsRequest.type, { item });
      return (calls ?? []).map(({ to }) => atDefinition(to));
    }
    const calls = await client.sendRequest(CallHierarchyIncomingCallsRequest.type, { item });
    return (calls ?? []).map(({ from, fromRanges }) => ({ item: from, location: { uri: from.uri, range: fromRanges[0] ?? from.selectionRange } }));
  }

  /** A row that keeps its id stays unfolded through an edit. */
  private async row({ item, location }: Neighbour, id: string, lookAhead: boolean): Promise<Row> {
    const known = lookAhead ? await this.neighbours(item) : undefined;
    return {
      id,
      ...placeRow(item.name, location, item.detail),
      iconPath: new vscode.ThemeIcon(icons.get(item.kind) ?? "table"),
      collapsibleState: known?.length === 0 ? vscode.TreeItemCollapsibleState.None : vscode.TreeItemCollapsibleState.Collapsed,
      children: async () => {
        const all = known ?? (await this.neighbours(item));
        return Promise.all(all.map((next, i) => this.row(next, `${id}/${i}:${next.item.name}`, all.length <= lookAheadLimit)));
      },
    };
  }
}
