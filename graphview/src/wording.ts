import type { CardData } from "./data";
import { counted } from "./dom";
import { type Card, type Row, type Source, type Wire, isHead, shortName } from "./model";

export const kindOf = (card: CardData): string => (card.undefined ? "not defined" : card.kind.replaceAll("-", " "));

/** The two lines of a card's header. */
export function headingOf(card: Card): { title: string; context: string } {
  const { name, schema, kind, version } = card.data;
  const folder = kind === "file" ? name.slice(0, Math.max(name.lastIndexOf("/"), 0)) : "";
  const title = folder ? name.slice(folder.length + 1) : shortName(card.head);
  return { title, context: [schema ?? folder, kindOf(card.data), version].filter(Boolean).join(" · ") };
}

export const columnNoun = (card: CardData): string => (card.artifact ? "field" : "column");

export const placeOf = (source: Source): string => `${source.path}:${source.range.start.line + 1}`;

const roleWords: Partial<Record<string, string>> = {
  value_selection: "picks",
  row_filter: "filter",
  row_membership: "set test",
  rowset: "rows",
  read: "reads",
  write: "writes",
};

export const waysOf = (wire: Wire): string[] => wire.data.via.map((via) => roleWords[via] ?? via);

/** Says why a row's lineage may not be the whole truth. */
export function doubtsOf(row: Row): string[] {
  const card = row.card.data;
  const doubts: [boolean | undefined, string][] = [
    [row.data.missing, isHead(row) ? "It has been dropped." : "It is used, but has been dropped or was never there."],
    [row.data.unresolved, "Its inputs could not all be resolved."],
    [isHead(row) && card.undefined, "Nothing in the workspace defines it."],
    [isHead(row) && card.open && !card.undefined, "It may have more columns than these."],
    [!isHead(row) && card.open && row.data.name === "*", "These are the columns that cannot be listed."],
    [isHead(row) && Boolean(card.gapCount), `${counted(card.gapCount ?? 0, "place")} that could not be analysed may use it.`],
  ];
  return doubts.filter(([applies]) => applies).map(([, sentence]) => sentence);
}
