"""Build a dbt project in PostgreSQL with Jinja2, sharing no code with forge-lsp, and print the SQL.

usage: dbt_expand.py PROJECT DSN MACROS... < YAML

MACROS are files and folders with dbt's own macros. YAML is a JSON object that holds the project's YAML files, by path.
Every model becomes a view, so that PostgreSQL keeps its query tree. An incremental one is the union of its two runs.
"""

from __future__ import annotations

import csv
import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import jinja2

ROOT, DSN = Path(sys.argv[1]), sys.argv[2]
YAML = json.load(sys.stdin)
JINJA = jinja2.Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])
Values = dict[str, Any]


def psql(sql: str) -> list[str]:
    return subprocess.check_output([os.environ.get("PSQL", "psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", "-d", DSN, "-c", sql], text=True).splitlines()


def run(sql: str) -> None:
    psql("SET client_min_messages = error; " + sql)
    print(sql)


def load(path: Path) -> Any:
    return YAML[path.relative_to(ROOT).as_posix()]


def macros_in(*places: Path) -> dict[str, jinja2.Template]:
    block = re.compile(r"({%-?\s*macro\s+)(\w+)(.*?endmacro\s*-?%})", re.DOTALL)
    files = [file for place in places for file in ([place] if place.is_file() else place.rglob("*.sql"))]
    texts = [re.sub(r"{#.*?#}", "", file.read_text(), flags=re.DOTALL) for file in files]
    # All get one name, as a module hides those that start with an underscore.
    return {found[2]: JINJA.from_string(found[1] + "only" + found[3]) for text in texts for found in block.finditer(text)}


FOLDERS = {load(folder / "dbt_project.yml")["name"]: folder for folder in [ROOT, *sorted((ROOT / "dbt_packages").iterdir())]}
PROJECTS = {name: load(folder / "dbt_project.yml") for name, folder in FOLDERS.items()}
MAIN = next(iter(PROJECTS))
MACROS = {name: macros_in(folder / "macros") for name, folder in FOLDERS.items()}
MACROS["dbt"] = macros_in(*map(Path, sys.argv[3:]))
PROFILE = load(ROOT / "profiles.yml")[MAIN]
TARGET = {"name": PROFILE["target"], **PROFILE["outputs"][PROFILE["target"]]}
PROPERTIES = [load(file) for file in (ROOT / "models").rglob("*.yml")]


class Return(Exception):
    pass


def leave(value: Any) -> None:
    raise Return(value)


class Relation(SimpleNamespace):
    def __str__(self) -> str:
        return f'"{self.schema}"."{self.identifier}"'


class Node:
    def __init__(self, package: str, kind: str, file: Path) -> None:
        self.package, self.kind, self.file, self.name = package, kind, file, file.stem
        self.version: int | None = None
        self.latest, self.built = True, False
        self.described: Values = {}
        self.called: Values = {}
        self.relation = Relation(schema="", identifier="", name="")
        for entry in [entry for document in PROPERTIES for entry in document.get("models", [])]:
            self.described = entry.get("config", {}) if entry["name"] == file.stem else self.described
            for version in entry.get("versions", []):
                if version.get("defined_in", f"{entry['name']}_v{version['v']}") == file.stem:
                    self.name, self.version, self.latest = entry["name"], version["v"], version["v"] == entry["latest_version"]

    def in_project(self, project: str) -> Values:
        found: Values = {}
        level = PROJECTS[project].get(self.kind + "s", {})
        for part in [self.package, *self.file.relative_to(FOLDERS[self.package]).parts[1:-1], self.name, ""]:
            found |= {key[1:]: JINJA.from_string(value).render(target=TARGET) for key, value in level.items() if key[0] == "+"}
            level = level.get(part, {})
        return found

    def context(self, *, execute: bool, incremental: bool = False) -> Values:
        values: Values = {}

        def bound(template: jinja2.Template) -> Callable[..., Any]:
            def call(*arguments: Any, **named: Any) -> Any:
                try:
                    return vars(template.make_module(values))["only"](*arguments, **named)
                except Return as result:
                    return result.args[0]

            return call

        spaces = {package: {name: bound(template) for name, template in macros.items()} for package, macros in MACROS.items()}

        def dispatch(name: str, macro_namespace: str | None = None) -> Any:
            orders = {entry["macro_namespace"]: entry["search_order"] for entry in PROJECTS[MAIN]["dispatch"]}
            places = [spaces[package] for package in orders.get(macro_namespace, [MAIN, macro_namespace])] if macro_namespace else [values]
            return next(place[prefix + name] for place in places for prefix in ("postgres__", "default__") if prefix + name in place)

        def dispatching(name: str) -> Callable[..., Any]:
            return lambda *arguments, **named: dispatch(name, "dbt")(*arguments, **named)

        if "default__length" not in spaces["dbt"]:  # forge-lsp's versions leave the dispatch to their caller
            plain = spaces["dbt"]
            spaces["dbt"] = {f"default__{name}": plain[name] for name in plain} | {name: dispatching(name) for name in plain}

        def var(name: str, default: Any = None) -> Any:
            merged: Values = {}
            for project in (self.package, MAIN):
                given = PROJECTS[project].get("vars", {})
                merged |= given | given.get(self.package, {})
            value = merged.get(name, default)
            return JINJA.from_string(value).render(values) if isinstance(value, str) else value

        def ref(*names: str, v: int | None = None) -> Relation:
            node = next(node for node in NODES if node.name == names[-1] and (node.version == v if v else node.latest))
            return node.build() if execute else node.relation

        def source(name: str, table: str) -> Relation:
            entry = next(entry for document in PROPERTIES for entry in document.get("sources", []) if entry["name"] == name)
            identifier = next(each.get("identifier", table) for each in entry["tables"] if each["name"] == table)
            return Relation(schema=entry.get("schema", name), identifier=JINJA.from_string(identifier).render(values))

        def columns(relation: Relation) -> list[Values]:
            query = f"SELECT attname FROM pg_attribute WHERE attrelid = '{relation}'::regclass AND attnum > 0 ORDER BY attnum"
            return [{"name": name} for name in psql(query)] if execute else []

        values |= spaces["dbt"] | spaces | spaces[MAIN] | spaces[self.package]
        values |= {
            "return": leave, "var": var, "ref": ref, "source": source, "target": TARGET, "this": self.relation, "execute": execute,
            "config": lambda **named: self.called.update(named) or "", "is_incremental": lambda: incremental,
            "adapter": {"dispatch": dispatch, "quote": '"{}"'.format, "get_columns_in_relation": columns},
            "api": {"Column": {"translate_type": lambda name: {"string": "text"}.get(name, name), "numeric_type": "{}({},{})".format}},
        }  # fmt: skip
        return values

    def render(self, **how: bool) -> str:
        return JINJA.from_string(self.file.read_text()).render(self.context(**how))

    def name_itself(self) -> None:
        if self.kind == "model":
            self.render(execute=False)
        self.config = self.in_project(self.package) | self.described | self.called | (self.in_project(MAIN) if self.package != MAIN else {})
        values = self.context(execute=False)
        schema, alias = (values[f"generate_{part}_name"](self.config.get(part), self).strip() for part in ("schema", "alias"))
        self.relation = Relation(schema=schema, identifier=alias, name=alias)

    def build(self) -> Relation:
        if not self.built:
            self.built = True
            if self.kind == "seed":
                names = next(csv.reader(self.file.read_text().splitlines()))
                statement = f"TABLE {self.relation} (" + ", ".join(f'"{name}" text' for name in names) + ")"
            else:
                runs = [False, True] if self.config.get("materialized") == "incremental" else [False]
                statement = f"VIEW {self.relation} AS " + " UNION ALL ".join(f"({self.render(execute=True, incremental=run)}\n)" for run in runs)
            run(f'CREATE SCHEMA IF NOT EXISTS "{self.relation.schema}"; CREATE {statement};')
        return self.relation


NODES = [
    Node(package, kind, file)
    for package, folder in FOLDERS.items()
    for kind, pattern in (("model", "*.sql"), ("seed", "*.csv"))
    for file in sorted((folder / f"{kind}s").rglob(pattern))
]
run((ROOT / "raw.sql").read_text())
for node in NODES:
    node.name_itself()
for node in NODES:
    node.build()
