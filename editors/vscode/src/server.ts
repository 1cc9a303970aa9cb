// Starts, stops and watches the language server.
import * as vscode from "vscode";
import { LanguageClient, type Middleware, RevealOutputChannelOn, State } from "vscode-languageclient/node";

import { Debounced } from "./debounce";
import { analysedFiles, documentSelector, isSentToServer } from "./documents";
import { inert, reasonOf } from "./messages";
import { findProgram } from "./program";

export type Status =
  | { state: "idle" | "starting" }
  | { state: "running"; version: string }
  | { state: "failed" | "untrusted"; reason: string };

export class Server implements vscode.Disposable {
  private status: Status = { state: "idle" };
  readonly log = vscode.window.createOutputChannel("forge-lsp", { log: true });

  private readonly statusChanged = new vscode.EventEmitter<Status>();
  readonly onDidChangeStatus = this.statusChanged.event;

  private readonly answersChanged = new vscode.EventEmitter<void>();
  /** Fires after edits, changes on disk and restarts: whenever an earlier answer may be stale. */
  readonly onDidChangeAnswers = this.answersChanged.event;

  private readonly changes = new Debounced(400, () => this.answersChanged.fire());
  private readonly files = vscode.workspace.createFileSystemWatcher(analysedFiles);
  private readonly subscriptions: vscode.Disposable[];
  private client?: LanguageClient;
  /** The last restart. Each waits for the one before, so that two servers never run at once. */
  private restarted?: Promise<void>;

  constructor(
    private readonly extensionPath: string,
    private readonly executeCommand: Middleware["executeCommand"],
  ) {
    // A folder that is deleted or renamed is one event, which the pattern of the files does not match.
    const folders = vscode.workspace.createFileSystemWatcher("**", true, true);
    const restartIfStarted = () => this.restarted && this.restart();
    const noteChange = (document: vscode.TextDocument) => {
      if (isSentToServer(document)) {
        this.changes.trigger();
      }
    };
    this.subscriptions = [
      folders,
      ...[this.files.onDidCreate, this.files.onDidChange, folders.onDidDelete].map((event) => event(this.changes.trigger)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => noteChange(document)),
      vscode.workspace.onDidCloseTextDocument(noteChange),
      vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("forge-lsp.server") && restartIfStarted()),
      vscode.workspace.onDidGrantWorkspaceTrust(restartIfStarted),
    ];
  }

  /** Starts the server unless that has been tried. */
  start(): Promise<void> {
    return this.restarted ?? this.restart();
  }

  restart(): Promise<void> {
    this.restarted = Promise.resolve(this.restarted).then(async () => {
      await this.stop();
      await this.launch();
    });
    return this.restarted;
  }

  /** Returns the client once it runs, or throws a reason that is fit to show. */
  async connection(): Promise<LanguageClient> {
    await this.start();
    if (this.client?.isRunning()) {
      return this.client;
    }
    throw new Error("reason" in this.status ? this.status.reason : "forge-lsp is restarting.");
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    try {
      if (client?.needsStop()) {
        await client.start(); // one that is still starting cannot be stopped
        await client.dispose(10_000); // long enough for the last write to the store
      }
    } catch (error) {
      this.log.warn(reasonOf(error));
    }
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions, this.changes, this.files, this.statusChanged, this.answersChanged).dispose();
  }

  private async launch(): Promise<void> {
    if (!vscode.workspace.isTrusted) {
      this.report({ state: "untrusted", reason: "forge-lsp starts once you trust this workspace." });
      return;
    }
    this.report({ state: "starting" });
    try {
      const client = new LanguageClient("forge-lsp", await findProgram(this.extensionPath), {
        documentSelector,
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        synchronize: { fileEvents: this.files },
        middleware: {
          executeCommand: this.executeCommand,
          // A second outline would take over the breadcrumbs of the built-in JSON support.
          provideDocumentSymbols: (document, token, next) => (document.languageId === "json" ? undefined : next(document, token)),
        },
      });
      this.client = client;
      client.onDidChangeState(({ newState }) => this.follow(client, newState));
      await client.start();
    } catch (error) {
      void this.explainFailure(`forge-lsp cannot start: ${reasonOf(error)}`);
    }
  }

  /** The client starts a server that has crashed again on its own, a few times. */
  private follow(client: LanguageClient, state: State): void {
    if (client !== this.client) {
      return;
    }
    if (state === State.Running) {
      this.report({ state: "running", version: client.initializeResult?.serverInfo?.version ?? "" });
      this.changes.trigger();
    } else {
      this.report(state === State.Starting ? { state: "starting" } : { state: "failed", reason: "forge-lsp has stopped. Its log says why." });
    }
  }

  private report(status: Status): void {
    this.status = status;
    this.statusChanged.fire(status);
  }

  private async explainFailure(reason: string): Promise<void> {
    this.log.error(reason);
    this.report({ state: "failed", reason });
    const choice = await vscode.window.showErrorMessage(inert(reason), "Open Settings", "Try Again");
    if (choice === "Open Settings") {
      await vscode.commands.executeCommand("workbench.action.openSettings", "forge-lsp.server");
    } else if (choice === "Try Again") {
      await this.restart();
    }
  }
}
