// Finds the server's program, and says why if it cannot run.
import { execFile, type ExecFileException } from "node:child_process";
import { homedir } from "node:os";
import path from "node:path";
import { promisify } from "node:util";

import * as vscode from "vscode";
import type { Executable } from "vscode-languageclient/node";

const patienceSeconds = 30;

/**
 * Both settings have machine scope, so a repository cannot set them. A relative
 * path is refused for the same reason: it could come to mean a file of the repository.
 */
function pathSetting(name: "path" | "storeHome"): string | undefined {
  const value = vscode.workspace.getConfiguration("forge-lsp.server").get(name, "").trim().replace(/^~(?=[/\\])/, homedir);
  if (value !== "" && !path.isAbsolute(value)) {
    throw new Error(`the setting forge-lsp.server.${name} must be an absolute path, but it is "${value}".`);
  }
  return value === "" ? undefined : value;
}

function explain(error: ExecFileException, stderr: string): string {
  if (error.killed) {
    return `did not answer within ${patienceSeconds} seconds.`;
  }
  switch (error.code) {
    case "ENOENT":
      return "does not exist.";
    case "EACCES":
      return "is not an executable file.";
    default:
      return `failed (${error.signal ?? error.code ?? error.message}). ${stderr.trim().slice(0, 300)}`;
  }
}

/** The language client would report any of these failures only as a closed connection. */
function checkRuns(command: string, cwd: string): Promise<void> {
  return new Promise((resolve, reject) => {
    execFile(command, ["--version"], { cwd, timeout: patienceSeconds * 1000 }, (error, stdout, stderr) => {
      if (error) {
        reject(new Error(`${command} ${explain(error, stderr)}`));
      } else if (stdout.startsWith("forge-lsp ")) {
        resolve();
      } else {
        reject(new Error(`${command} is some other program.`));
      }
    });
  });
}

function commandOf(extensionPath: string): string {
  return pathSetting("path") ?? path.join(extensionPath, process.platform === "win32" ? "forge-lsp.exe" : "forge-lsp");
}

/** Returns the globs of the files that the user's plugins read. Listing them runs none. */
export async function findPluginFiles(extensionPath: string): Promise<string[]> {
  const options = { cwd: extensionPath, timeout: patienceSeconds * 1000 };
  const { stdout } = await promisify(execFile)(commandOf(extensionPath), ["plugins", "--format", "json"], options);
  return (JSON.parse(stdout) as { plugins: { files: string[] }[] }).plugins.flatMap((plugin) => plugin.files);
}

export async function findProgram(extensionPath: string): Promise<Executable> {
  const command = commandOf(extensionPath);
  const env = { ...process.env, DATAFORGE_HOME: pathSetting("storeHome") ?? process.env.DATAFORGE_HOME };
  await checkRuns(command, extensionPath);
  return { command, args: ["serve"], options: { cwd: extensionPath, env } };
}
