"""Trace every output column of a workspace's CREATE TABLE AS statements with sqlglot.

Usage: sqlglot_lineage.py WORKSPACE SCHEMA_JSON

This is sqlglot's fastest route: it is handed the schema, and each query is
qualified once and then shared by the traces of all its columns.
"""

import json
import sys
from importlib.metadata import version
from pathlib import Path

import sqlglot
from sqlglot import exp
from sqlglot.lineage import lineage
from sqlglot.optimizer import build_scope
from sqlglot.optimizer.qualify import qualify
from sqlglot.schema import MappingSchema


def trace(query: exp.Query, schema: MappingSchema) -> int:
    """Return the number of columns traced."""
    qualified = qualify(query, dialect="postgres", schema=schema, validate_qualify_columns=False, identify=False)
    scope = build_scope(qualified)
    for name in query.named_selects:
        for _ in lineage(name, qualified, dialect="postgres", scope=scope, copy=False, trim_selects=False).walk():
            pass
    return len(query.named_selects)


def main(workspace: Path, schema_file: Path) -> None:
    schema = MappingSchema(json.loads(schema_file.read_text()), dialect="postgres")
    traced = 0
    for path in sorted(workspace.rglob("*.sql")):
        for statement in sqlglot.parse(path.read_text(), dialect="postgres"):
            if isinstance(statement, exp.Create) and isinstance(statement.expression, exp.Query):
                traced += trace(statement.expression, schema)
    print(f"sqlglot {version('sqlglot')}, {traced} columns")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
