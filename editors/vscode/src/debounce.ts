import type * as vscode from "vscode";

/** Runs an action once a burst of triggers has paused. */
export class Debounced implements vscode.Disposable {
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly milliseconds: number,
    private readonly action: () => void,
  ) {}

  readonly trigger = (): void => {
    clearTimeout(this.timer);
    this.timer = setTimeout(this.action, this.milliseconds);
  };

  dispose(): void {
    clearTimeout(this.timer);
  }
}
