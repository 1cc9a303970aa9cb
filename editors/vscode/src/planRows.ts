// Draws a delete plan as the rows of a tree.
import * as vscode from "vscode";
import type { Command } from "vscode-languageclient/node";

import { counted } from "./messages";
import type { DeletePlan } from "./protocol";
import { placeRow, type Row } from "./sideView";

export const applyCommand = "forge-lsp.deletePreview.apply";

function icon(name: string, colour?: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(name, colour === undefined ? undefined : new vscode.ThemeColor(colour));
}

function verdictRow({ verdict, blockers, gaps }: DeletePlan): Row {
  switch (verdict) {
    case "safe":
      return { label: "Safe to delete", tooltip: "Nothing in the workspace depends on it.", iconPath: icon("pass", "testing.iconPassed") };
    case "blocked":
      return { label: `Blocked by ${counted(blockers.length, "dependent")}`, iconPath: icon("error", "list.errorForeground") };
    case "unknown":
      return { label: "Unknown", description: `${counted(gaps.length, "gap")} could hide a dependent`, iconPath: icon("question", "list.warningForeground") };
  }
}

function fileRow(file: string): Row {
  const resourceUri = vscode.Uri.parse(file);
  return { label: vscode.workspace.asRelativePath(resourceUri), resourceUri, command: { title: "Open", command: "vscode.open", arguments: [resourceUri] } };
}

/** Returns a row that holds others, or nothing if there are none. */
function group(heading: Row, rows: Row[]): Row[] {
  return rows.length === 0 ? [] : [{ ...heading, collapsibleState: vscode.TreeItemCollapsibleState.Expanded, children: () => rows }];
}

function cascadeRow({ files }: DeletePlan, cascade: boolean): Row {
  return {
    label: files.length > 0 ? "With what nothing else holds" : "With its dependents",
    checkboxState: cascade ? vscode.TreeItemCheckboxState.Checked : vscode.TreeItemCheckboxState.Unchecked,
  };
}

function applyRow({ files }: DeletePlan, command: Command): Row {
  return {
    label: `Delete ${counted(files.length, "file")}`,
    description: "keeping copies",
    iconPath: icon("trash", "list.errorForeground"),
    command: { title: command.title, command: applyCommand, arguments: [command] },
  };
}

/** The choices come before the lists, which may be long. */
export function planRows(plan: DeletePlan, cascade: boolean): Row[] {
  const blockers = plan.blockers.map(({ name, via, location }) => placeRow(name, location, via));
  const gaps = plan.gaps.map(({ reason, location }) => placeRow(reason, location));
  const deletes = plan.deletes.length > 1 ? plan.deletes.map((label) => ({ label })) : [];
  const keeps = plan.keeps.map(({ name, heldBy }) => ({ label: name, description: `held by ${heldBy.join(", ")}` }));
  return [
    cascadeRow(plan, cascade),
    ...(blockers.length > 0 ? group(verdictRow(plan), blockers) : [verdictRow(plan)]),
    ...(plan.command ? [applyRow(plan, plan.command)] : []),
    ...group({ label: "May be used by", iconPath: icon("warning", "list.warningForeground") }, gaps),
    ...group({ label: "Deletes", iconPath: icon("diff-removed") }, deletes),
    ...group({ label: "Keeps", iconPath: icon("pin") }, keeps),
    ...group({ label: "Files", iconPath: icon("files") }, plan.command ? plan.files.map(fileRow) : []),
  ];
}
