// Elements are only ever made here, from nodes and text, so no name can become markup.

export type Child = Node | string | false | undefined;
type Attributes = Record<string, string | number | undefined>;

export function fill<E extends Element>(element: E, ...children: Child[]): E {
  element.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
  return element;
}

function dress<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) {
      element.setAttribute(name, String(value));
    }
  }
  return fill(element, ...children);
}

export function html<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, attributes: Attributes, ...children: Child[]): HTMLElementTagNameMap[Tag] {
  return dress(document.createElement(tag), attributes, children);
}

export function svg<Tag extends keyof SVGElementTagNameMap>(tag: Tag, attributes: Attributes, ...children: Child[]): SVGElementTagNameMap[Tag] {
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export const span = (className: string, ...children: Child[]): HTMLElement => html("span", { class: className }, ...children);
export const div = (className: string, ...children: Child[]): HTMLElement => html("div", { class: className }, ...children);

export function button(className: string, title: string, action: () => void, ...children: Child[]): HTMLButtonElement {
  const element = html("button", { class: className, type: "button", title, "aria-label": title }, ...children);
  element.addEventListener("click", action);
  return element;
}

/** Measures the longest of some texts, in the view's typeface. */
export function widest(texts: string[], font: string): number {
  const pen = html("canvas", {}).getContext("2d");
  if (!pen) {
    return Infinity;
  }
  pen.font = `${font} ${getComputedStyle(document.body).getPropertyValue("--sans")}`;
  const longest = texts.toSorted((a, b) => b.length - a.length).slice(0, 8);
  return Math.max(0, ...longest.map((text) => pen.measureText(text).width));
}

/** Joins the names that are on. */
export const classes = (...names: (string | false | undefined)[]): string => names.filter(Boolean).join(" ");

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;
