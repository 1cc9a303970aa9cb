// What the server adds to LSP. docs/vscode.md describes it.
import { type Command, type Location, type Position, RequestType, type TextDocumentIdentifier } from "vscode-languageclient/node";

export interface DeletePlanParams {
  textDocument: TextDocumentIdentifier;
  /** Without it, the plan is about the artifact that the file is. */
  position?: Position;
  cascade: boolean;
}

export interface DeletePlan {
  name: string;
  verdict: "safe" | "blocked" | "unknown";
  blockers: { name: string; via: string; location: Location }[];
  gaps: { reason: string; location: Location }[];
  deletes: string[];
  keeps: { name: string; heldBy: string[] }[];
  files: string[];
  refusal?: string;
  command?: Command;
}

export const deletePlanRequest = new RequestType<DeletePlanParams, DeletePlan | null, void>("forge/deletePlan");

/** The argument that a code action passes to deleteCommand. */
export interface Deletion {
  uri: string;
  cascade: boolean;
}

export const deleteCommand = "forge-lsp.deleteSafely";

/** Its parameters and result are a matter between the graph view and the server. */
export const graphRequest = "forge/graph";
