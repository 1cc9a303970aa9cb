// Keeps a delete plan on show and up to date, and carries it out when asked.
import * as vscode from "vscode";
import { type Command, ExecuteCommandRequest } from "vscode-languageclient/node";

import { inform, noNameHere } from "./messages";
import { applyCommand, planRows } from "./planRows";
import { type DeletePlan, type DeletePlanParams, deletePlanRequest } from "./protocol";
import type { Server } from "./server";
import { SideView } from "./sideView";

export class DeletePreview implements vscode.Disposable {
  private readonly view = new SideView("forge-lsp.deletePreview");
  private readonly subscriptions: vscode.Disposable;
  private subject?: { params: DeletePlanParams; name: string };

  constructor(private readonly server: Server) {
    this.subscriptions = vscode.Disposable.from(
      this.view,
      server.onDidChangeAnswers(() => this.refresh()),
      vscode.commands.registerCommand(applyCommand, (command: Command) => this.apply(command)),
      this.view.tree.onDidChangeCheckboxState(({ items }) => {
        if (this.subject) {
          this.subject = { ...this.subject, params: { ...this.subject.params, cascade: items[0]?.[1] === vscode.TreeItemCheckboxState.Checked } };
        }
        return this.refresh();
      }),
    );
  }

  async show(params: DeletePlanParams): Promise<void> {
    const plan = await this.ask(params);
    if (!plan) {
      inform(noNameHere);
      return;
    }
    this.subject = { params, name: plan.name };
    this.draw(plan, params.cascade);
    await this.view.reveal();
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async ask(params: DeletePlanParams): Promise<DeletePlan | null> {
    return (await this.server.connection()).sendRequest(deletePlanRequest, params);
  }

  private draw(plan: DeletePlan, cascade: boolean): void {
    this.view.tree.message = [`Delete ${plan.name}?`, plan.refusal].filter(Boolean).join(" ");
    this.view.fill(planRows(plan, cascade));
  }

  private async refresh(): Promise<void> {
    const subject = this.subject;
    if (!subject || !this.view.isOpen) {
      return;
    }
    const plan = await this.ask(subject.params);
    if (subject !== this.subject) {
      return;
    }
    // An edit can move another name to the same position, and the preview must never turn to that one.
    if (plan?.name === subject.name) {
      this.draw(plan, subject.params.cascade);
    } else {
      this.view.tree.message = `The ${subject.name} has moved or is gone.`;
      this.view.fill([{ label: "Preview the name under the cursor", command: { title: "Preview Delete", command: "forge-lsp.previewDelete" } }]);
    }
  }

  /** The server checks the plan again, and tells the user what came of it. */
  private async apply(command: Command): Promise<void> {
    this.subject = undefined;
    await this.view.close();
    await (await this.server.connection()).sendRequest(ExecuteCommandRequest.type, command);
  }
}
