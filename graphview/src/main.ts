import type { GraphData } from "./data";
import { Details } from "./details";
import { div } from "./dom";
import { Explorer } from "./explorer";
import { Host } from "./host";
import { bindKeys, bindPointer } from "./input";
import { Search } from "./search";
import { Stage } from "./stage";
import { Toolbar } from "./toolbar";

function followSystemTheme(): void {
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const apply = () => document.body.classList.toggle("dark", dark.matches);
  dark.addEventListener("change", apply);
  apply();
}

function start(): void {
  const host = Host.find();
  const stage = new Stage();
  const explorer = new Explorer(stage, host);
  const search = new Search(explorer);
  const keys = bindKeys(explorer, search.input);
  const toolbar = new Toolbar(explorer, search, () => keys.showModal());
  const details = new Details(explorer);
  bindPointer(explorer);
  stage.element.append(details.notice);
  document.body.append(div("app", toolbar.element, stage.element, details.element, keys));
  explorer.onChange = () => {
    toolbar.update();
    details.update();
  };
  explorer.onChange();

  if (host) {
    host.listen(explorer);
  } else {
    followSystemTheme();
    explorer.load(JSON.parse(document.getElementById("graph")?.textContent ?? "") as GraphData);
  }
}

if (document.readyState === "loading") {
  addEventListener("DOMContentLoaded", start);
} else {
  start();
}
