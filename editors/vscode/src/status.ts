// The status bar item, and the menu behind it.
import * as vscode from "vscode";

import type { Server, Status } from "./server";

const menuCommand = "forge-lsp.showMenu";

const menu = [
  { label: "$(type-hierarchy) Show Lineage Graph", command: "forge-lsp.showGraph" },
  { label: "$(debug-restart) Restart Server", command: "forge-lsp.restart" },
  { label: "$(output) Show Log", command: "forge-lsp.showLog" },
  { label: "$(gear) Open Settings", command: "workbench.action.openSettings", argument: "forge-lsp" },
];

async function showMenu(): Promise<void> {
  const choice = await vscode.window.showQuickPick(menu, { title: "forge-lsp" });
  if (choice) {
    await vscode.commands.executeCommand(choice.command, choice.argument);
  }
}

function look(status: Status): { icon: string; tooltip: string } {
  switch (status.state) {
    case "running":
      return { icon: "type-hierarchy", tooltip: `forge-lsp ${status.version} is running.` };
    case "failed":
      return { icon: "error", tooltip: status.reason };
    case "untrusted":
      return { icon: "workspace-untrusted", tooltip: status.reason };
    default:
      return { icon: "loading~spin", tooltip: "forge-lsp is starting." };
  }
}

/** The item appears with the first attempt to start the server. */
export function registerStatusItem(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right);
  item.name = "forge-lsp";
  const draw = (status: Status) => {
    const { icon, tooltip } = look(status);
    item.text = `$(${icon}) forge-lsp`;
    item.tooltip = tooltip;
    item.accessibilityInformation = { label: tooltip };
    item.backgroundColor = status.state === "failed" ? new vscode.ThemeColor("statusBarItem.errorBackground") : undefined;
    item.command = status.state === "untrusted" ? "workbench.trust.manage" : menuCommand;
    item.show();
  };
  return vscode.Disposable.from(item, server.onDidChangeStatus(draw), vscode.commands.registerCommand(menuCommand, showMenu));
}
