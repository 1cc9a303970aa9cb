import * as vscode from "vscode";

export const noNameHere = "Put the cursor on a table, column, function, field or artifact.";

export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Keeps text from becoming a link, which a notification makes of [text](target). */
export function inert(text: string): string {
  return text.replaceAll("](", "] (");
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function inform(message: string): void {
  void vscode.window.showInformationMessage(inert(message));
}
