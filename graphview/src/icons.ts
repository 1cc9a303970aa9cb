import type { CardData } from "./data";
import { span, svg } from "./dom";

const strokes = {
  table: "M2.5 3.5h11v9h-11zM2.5 6.5h11M6.5 6.5v6",
  view: "M1.5 8C3 5 5.3 3.7 8 3.7S13 5 14.5 8C13 11 10.7 12.3 8 12.3S3 11 1.5 8zM6.2 8a1.8 1.8 0 1 0 3.6 0a1.8 1.8 0 1 0-3.6 0",
  layers: "M8 2.5l6 3-6 3-6-3zM2 8.2l6 3 6-3M2 10.9l6 3 6-3",
  function: "M11.5 2.8C9 2 8.4 3.5 8.2 5l-.8 6c-.2 1.5-.9 3-3 2.2M5.5 6.5h5.5",
  braces: "M6 2.5C3 2.5 5.5 8 2.5 8c3 0 .5 5.5 3.5 5.5M10 2.5c3 0 .5 5.5 3.5 5.5c-3 0-.5 5.5-3.5 5.5",
  mapping: "M2 4.5h2.5c3 0 3 7 6 7h3M2 11.5h2.5c3 0 3-7 6-7h3M12 2.7l1.8 1.8-1.8 1.8M12 9.7l1.8 1.8-1.8 1.8",
  pipeline: "M2 2.5h4.5v4H2zM9.5 9.5H14v4H9.5zM4.2 6.5v5h5.3",
  inlet: "M6 8h8M11.5 5.5L14 8l-2.5 2.5M8 5V3H2.5v10H8v-2",
  outlet: "M2 8h8M7.5 5.5L10 8l-2.5 2.5M8 3h5.5v10H8",
  box: "M8 2l5.5 2.8v6.4L8 14l-5.5-2.8V4.8zM2.5 4.8L8 7.6l5.5-2.8M8 7.6V14",
  file: "M3.5 2h6l3 3v9h-9zM6 8h4M6 11h4",
  question: "M5.5 6a2.5 2.5 0 1 1 3.8 2.1C8.5 8.6 8 9 8 10M8 12.6v.1",
  source: "M5.5 4.5L2 8l3.5 3.5M10.5 4.5L14 8l-3.5 3.5",
  warning: "M8 2.5l6 10.5H2zM8 6.7v2.8M8 11.2v.1",
  search: "M2.5 7a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0M10.3 10.3l3.5 3.5",
  filter: "M2.5 3.5h11L9.3 8.5v4.3l-2.6-1.3v-3z",
  pin: "M5.5 2.5h5M6.3 2.5v4L4 9.5h8l-2.3-3v-4M8 9.5V14",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  target: "M4 8a4 4 0 1 0 8 0a4 4 0 1 0-8 0M8 1.5v4M8 10.5v4M1.5 8h4M10.5 8h4",
  theme: "M13 9.5A5.5 5.5 0 1 1 6.5 3a4.7 4.7 0 0 0 6.5 6.5z",
  back: "M13 8H3M7 4L3 8l4 4",
  plus: "M3.5 8h9M8 3.5v9",
  minus: "M3.5 8h9",
  folded: "M4.5 6.5L8 10l3.5-3.5",
  unfolded: "M4.5 9.5L8 6l3.5 3.5",
};

export type Icon = keyof typeof strokes;

export const icon = (name: Icon): SVGElement => svg("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: strokes[name] }));

const kindIcons: Partial<Record<string, Icon>> = {
  table: "table",
  view: "view",
  "materialized-view": "layers",
  function: "function",
  procedure: "function",
  aggregate: "function",
  element: "braces",
  datastructure: "braces",
  mapping: "mapping",
  pipeline: "pipeline",
  datasource: "inlet",
  datasink: "outlet",
  file: "file",
};

/** The class that gives a card its colour. */
export function hueOf(card: CardData): string {
  if (card.undefined || card.kind === "file") {
    return "hue-plain";
  }
  if (card.artifact) {
    return kindIcons[card.kind] === "braces" ? "hue-shape" : "hue-flow";
  }
  return card.kind === "table" ? "hue-table" : card.kind.endsWith("view") ? "hue-view" : "hue-code";
}

export const emblem = (card: CardData): HTMLElement => span(`emblem ${hueOf(card)}`, icon(card.undefined ? "question" : (kindIcons[card.kind] ?? "box")));
