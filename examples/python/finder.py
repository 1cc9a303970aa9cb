"""Decides which strings of a module are SQL, and what else in it may use the database."""

from __future__ import annotations

import ast
import re
import warnings
from typing import Any

from flow import Flow
from literals import Part, Source
from values import UNKNOWN, String, Value, called, hole_at, replaced, text_at, text_of

Json = dict[str, Any]

# What runs SQL, with the position of that argument.
RUNNERS = {
    **dict.fromkeys(["execute", "executemany", "executescript", "exec_driver_sql", "execute_sql", "copy_expert"], 0),
    **dict.fromkeys(["fetchrow", "fetchval", "fetch_all", "fetch_one", "fetch_val", "read_sql", "read_sql_query", "RunSQL", "RawSQL"], 0),
    **dict.fromkeys(["execute_values", "execute_batch"], 1),
}
# These do only if their object looks like a connection.
COMMON_RUNNERS = {"fetch", "prepare", "copy", "stream", "mogrify", "raw", "scalar", "scalars", "exec"}
# And these only in a file that imports their driver.
DRIVER_RUNNERS = {"cursor": "asyncpg", "run": "pg8000"}
# What takes a table or function by its name, with the position of that.
BY_NAME = {
    **dict.fromkeys(["callproc", "copy_records_to_table", "copy_to_table", "copy_from_table", "read_sql_table", "to_sql"], 0),
    **dict.fromkeys(["copy_from", "copy_to"], 1),
}
KEYWORDS = ("query", "sql", "statement", "operation", "command", "table", "table_name", "name")
CONNECTION = re.compile(r"(?i)(\b|_)(cur|curs|cursor|con|conn|connection|cnx|db|database|pool|session|engine|tx|transaction|objects)\d*(\(.*\))?$")

POSTGRESQL = {"psycopg", "psycopg2", "psycopg_pool", "asyncpg", "aiopg", "pg8000", "pgdb"}
OTHERS = {
    *("sqlite3", "aiosqlite", "apsw", "MySQLdb", "pymysql", "aiomysql", "mysql", "mariadb", "pymssql", "pyodbc", "oracledb", "cx_Oracle"),
    *("duckdb", "snowflake", "redshift_connector", "clickhouse_driver", "clickhouse_connect", "cassandra", "trino", "pyhive"),
}
ORMS = {"django", "peewee", "tortoise"}
DJANGO_FIELD = re.compile(r"models\.\w*(Field|ForeignKey)")

LEAD = r"(?:\s|\(|--[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*"
VERBS = (
    "select|insert|update|delete|merge|with|values|table|create|alter|drop|truncate|copy|call|do|explain|lock|grant|revoke|comment|"
    "refresh|analyze|vacuum|reindex|cluster|declare|prepare|set|reset|begin|start|commit|rollback|savepoint"
)
STARTS_AS_SQL = re.compile(rf"{LEAD}(?:\0|(?:{VERBS})\b)", re.IGNORECASE)
# Prose has capitals of its own, so the keywords of a string that nothing here runs must all be written alike.
QUERY = (
    r"SELECT\s.*\bFROM\s|INSERT\s+INTO\s|UPDATE\s+\S+\s+(?:(?:AS\s+)?\w+\s+)?SET\s|DELETE\s+FROM\s|MERGE\s+INTO\s|"
    r"WITH\s+(?:RECURSIVE\s+)?\S+\s+AS\s*\("
)
LOWER_QUERY = re.sub(r"(?<!\\)[A-Z]", lambda letter: letter[0].lower(), QUERY)
TITLE_QUERY = re.sub(r"(?<!\\)[A-Z]{2,}", lambda word: word[0].title(), QUERY)
LOOKS_LIKE_SQL = re.compile(f"{LEAD}(?:{QUERY}|{LOWER_QUERY}|{TITLE_QUERY})", re.DOTALL)
PLACEHOLDER = re.compile(r"%%|%(?:\([^)]*\))?[sbt]")
WORD = re.compile(r"[^\W\d]\w*")

# A file with none of this need not be parsed.
QUERY_WORD = re.compile(r"SELECT\b|INSERT\b|UPDATE\b|DELETE\b|MERGE\b|[Ss]elect\s|[Ii]nsert\s|[Uu]pdate\s|[Dd]elete\s|[Mm]erge\s")
CLUES = (*RUNNERS, *BY_NAME, *DRIVER_RUNNERS.values(), "sqlalchemy", "sqlmodel", "__tablename__", "db_table", "Model", "models.")
COMMON_CALL = re.compile(rf"\.(?:{'|'.join(sorted(COMMON_RUNNERS))})\s*\((?!\))")


def analyze(text: str) -> Json:
    if not (any(clue in text for clue in CLUES) or COMMON_CALL.search(text) or QUERY_WORD.search(text)):
        return {}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = ast.parse(text)
        return Finder(Source(text), module).result()
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        # Its SQL is in its words, unless it runs some that comes from elsewhere.
        names = [] if any(runner in text for runner in RUNNERS) else words(text)
        return {"gaps": [{"range": [0, 0], "reason": "Python that could not be parsed", "names": names}]}


def words(text: str) -> list[str]:
    return sorted(set(WORD.findall(text)))


def argument(node: ast.Call, position: int) -> ast.expr | None:
    if len(node.args) > position:
        return node.args[position]
    return next((keyword.value for keyword in node.keywords if keyword.arg is None or keyword.arg in KEYWORDS), None)


def is_of_connection(node: ast.expr) -> bool:
    return isinstance(node, ast.Attribute) and bool(CONNECTION.search(ast.unparse(node.value)))


def statements(body: list[ast.stmt]) -> list[ast.AST]:
    """Return all the statements at any depth. It is quicker than ast.walk, as it enters no expression."""
    found: list[ast.AST] = list(body)
    for node in found:
        for field in ("body", "orelse", "finalbody", "handlers", "cases"):
            found.extend(getattr(node, field, ()))
    return found


class Finder(Flow):
    def __init__(self, source: Source, module: ast.Module) -> None:
        everything = statements(module.body)
        super().__init__(source, {name for node in everything if isinstance(node, (ast.Global, ast.Nonlocal)) for name in node.names})
        self.packages: set[str] = set()
        self.table_functions: set[str] = set()
        for node in everything:
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                self.note_import(node)
        self.is_migration = bool(re.search(r"^(down_revision\b|class Migration\()", source.text, re.MULTILINE))
        # The strings that are run, each with whether it is sure to be SQL for PostgreSQL, and those that only look like SQL.
        self.run: dict[String, bool] = {}
        self.loose: dict[String, None] = {}
        self.gaps: dict[tuple[int, int], Json] = {}
        self.scope(module.body, {}, is_module=True)

    def note_import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            package = ((node.module or "") if isinstance(node, ast.ImportFrom) else alias.name).partition(".")[0]
            self.packages.add(package)
            if package in ("sqlalchemy", "sqlmodel", "flask_sqlalchemy"):
                name = alias.asname or alias.name
                for functions, wanted in ((self.text_functions, ["text"]), (self.table_functions, ["Table", "table"])):
                    functions.update([name] if alias.name in wanted else [f"{owner}.{w}" for w in wanted for owner in (name, name + ".sql", "db")])

    def gap(self, at: tuple[int, int], reason: str, value: Value) -> None:
        """Note a possible use of the names in a value, or of anything if that is not known in full."""
        names = words(" ".join(text_of(string) for string in value))
        unknown = any(part.hole in ("name", "sql") for string in value for part in string)
        if names or unknown:
            self.gaps[at] = {"range": at, "reason": reason, "names": [] if unknown else names}

    def on_call(self, node: ast.Call) -> None:
        name = called(node)
        for handed in node.args:
            self.on_passing(handed)
        if name in RUNNERS or name in COMMON_RUNNERS or DRIVER_RUNNERS.get(name) in self.packages:
            on_connection = is_of_connection(node.func)
            if (name in RUNNERS or on_connection) and (sql := argument(node, RUNNERS.get(name, 0))):
                self.on_run(sql, on_connection)
        elif name in BY_NAME and (table := argument(node, BY_NAME[name])):
            self.gap(self.source.range(table), f"a call of {name}", self.known(table))
        elif self.is_text(node):
            self.loose.update(dict.fromkeys(self.value(node)))
        elif name in ("Table", "table", *self.table_functions) and node.args and ast.unparse(node.func) in self.table_functions:
            self.gap(self.source.range(node.args[0]), "a table that an ORM maps", self.known(node.args[0]))

    def on_passing(self, node: ast.expr) -> None:
        if isinstance(node, ast.Attribute) and node.attr in RUNNERS and is_of_connection(node):
            self.gap(self.source.range(node), f"a call of {node.attr} from elsewhere", UNKNOWN)

    def on_run(self, sql: ast.expr, on_connection: bool) -> None:
        if isinstance(sql, (ast.List, ast.Tuple)):
            for item in sql.elts:
                self.on_run(item, False)
            return
        value = self.value(sql)
        sure = on_connection and len(value) == 1 and bool(self.packages & POSTGRESQL) and not self.packages & OTHERS
        for string in value:
            if on_connection or STARTS_AS_SQL.match(text_of(string)) or re.search(QUERY, text_of(string)):
                self.run[string] = sure and self.run.get(string, True)

    def on_class(self, node: ast.ClassDef) -> None:
        tables = [
            statement.value
            for statement in statements(node.body)
            if isinstance(statement, (ast.Assign, ast.AnnAssign)) and statement.value
            for target in (statement.targets if isinstance(statement, ast.Assign) else [statement.target])
            if isinstance(target, ast.Name) and target.id in ("__tablename__", "db_table")
        ]
        for table in tables:
            self.gap(self.source.range(table), "a table that an ORM maps", self.known(table))
        if node.bases and not tables and self.is_model(node):
            self.gap(self.source.range(node.bases[0]), "a table that an ORM names", UNKNOWN)

    def is_model(self, node: ast.ClassDef) -> bool:
        bases = {ast.unparse(base) for base in node.bases}
        values = (statement.value for statement in node.body if isinstance(statement, (ast.Assign, ast.AnnAssign)))
        return (
            bool(bases & {"models.Model", "db.Model", "peewee.Model"} or "Model" in bases and self.packages & ORMS)
            or any(keyword.arg == "table" for keyword in node.keywords)
            or any(isinstance(value, ast.Call) and DJANGO_FIELD.fullmatch(ast.unparse(value.func)) for value in values)
        )

    def on_string(self, node: ast.expr) -> None:
        if isinstance(node, ast.Constant) and not (isinstance(node.value, str) and LOOKS_LIKE_SQL.match(node.value)):
            return
        if self.known(node) != UNKNOWN:
            self.on_assignment(self.value(node))

    def on_assignment(self, value: Value) -> None:
        self.loose.update((string, None) for string in value if LOOKS_LIKE_SQL.match(text_of(string)) and all(part.start >= 0 for part in string))

    def strings(self) -> dict[String, bool]:
        """Return those that are run, and those that look like SQL unless they are only a step on the way to another."""
        found = dict(self.run)
        covered = bytearray(len(self.source.text) + 1)

        def cover(string: String) -> None:
            for part in string:
                covered[part.start : part.end] = b"\1" * (part.end - part.start)

        for string in found:
            cover(string)
        for string in sorted(self.loose, key=len, reverse=True):
            if not all(covered[part.start] for part in string if part.text.strip() or part.hole):
                found[string] = False
                cover(string)
        return found

    def result(self) -> Json:
        sql = []
        others = sorted(self.packages & OTHERS) if not self.packages & POSTGRESQL else []
        for string, sure in self.strings().items():
            if not any(part.text.strip() or part.hole in ("name", "sql") for part in string):
                continue
            place, text = (string[0].start, string[0].end), text_of(string)
            if others:
                self.gap(place, f"SQL that seems to be for {others[0]}", (tuple(part for part in string if not part.hole),))
            elif self.is_migration:
                self.gap(place, "SQL in a migration, which ran against an earlier schema", (string,))
            elif not sure and not STARTS_AS_SQL.match(text):
                self.gap(place, "text that may be a part of some SQL", (string,))
            else:
                (bound,) = replaced((string,), PLACEHOLDER, lambda m, at, _: text_at(at, "%") if m[0] == "%%" else hole_at(at, "value"))
                parts = [encode(part if part.start >= 0 else Part(*place, hole="sql")) for part in bound if part.text or part.hole]
                sql.append({"parts": parts, "guess": not sure})
        return {"sql": sql, "gaps": list(self.gaps.values())}


def encode(part: Part) -> Json:
    content = {"hole": part.hole} if part.hole else {} if part.editable else {"text": part.text}
    return {"range": [part.start, part.end], **content}
