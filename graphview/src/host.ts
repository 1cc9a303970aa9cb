import type { Cursor, GraphData, Query } from "./data";
import type { Source } from "./model";

interface EditorApi {
  postMessage(message: unknown): void;
}

declare const acquireVsCodeApi: (() => EditorApi) | undefined;

type Message = { type: "reply"; id: number; result?: GraphData | null; error?: string } | { type: "show" | "cursor"; params: Cursor } | { type: "changed" };

export interface Listener {
  show(cursor: Cursor): void;
  cursorMoved(cursor: Cursor): void;
  changed(): void;
}

/** How long after an `open` the editor may still report the file's old cursor. */
const openingMilliseconds = 400;

/** The editor that the view runs in. It passes requests on to the server. */
export class Host {
  private readonly waiting = new Map<number, { resolve: (graph: GraphData | null) => void; reject: (error: Error) => void }>();
  private lastId = 0;
  private opened: { source: Source; when: number } | undefined;

  private constructor(private readonly api: EditorApi) {}

  static find(): Host | undefined {
    return typeof acquireVsCodeApi === "function" ? new Host(acquireVsCodeApi()) : undefined;
  }

  listen(listener: Listener): void {
    addEventListener("message", ({ data: message }: MessageEvent<Message>) => {
      if (message.type === "reply") {
        const request = this.waiting.get(message.id);
        this.waiting.delete(message.id);
        if (message.error === undefined) {
          request?.resolve(message.result ?? null);
        } else {
          request?.reject(new Error(message.error));
        }
      } else if (message.type === "show") {
        listener.show(message.params);
      } else if (message.type === "changed") {
        listener.changed();
      } else if ((message.type as string) === "cursor" && !this.isEcho(message.params)) {
        listener.cursorMoved(message.params);
      }
    });
    this.api.postMessage({ type: "ready" });
  }

  request(params: Cursor & Query): Promise<GraphData | null> {
    return new Promise((resolve, reject) => {
      this.waiting.set(++this.lastId, { resolve, reject });
      this.api.postMessage({ type: "request", id: this.lastId, params });
    });
  }

  open(source: Source): void {
    this.opened = { source, when: performance.now() };
    this.api.postMessage({ type: "open", uri: source.uri, range: source.range });
  }

  /** Reports whether the cursor moved only because the view opened a file. */
  private isEcho({ textDocument, position }: Cursor): boolean {
    if (this.opened && comparable(this.opened.source.uri) === comparable(textDocument.uri)) {
      const { start, end } = this.opened.source.range;
      const atEnd = [start, end].some(({ line, character }) => line === position.line && character === position.character);
      if (atEnd || performance.now() - this.opened.when < openingMilliseconds) {
        return true;
      }
    }
    this.opened = undefined;
    return false;
  }
}

/** The editor and the server escape different characters, and disagree on the case of a drive letter. */
const comparable = (uri: string): string => decodeURIComponent(uri).toLowerCase();
