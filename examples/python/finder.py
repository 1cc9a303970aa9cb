"""Decides which strings of a module are SQL, and what else in it may use the database."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterable
from typing import Any

from flow import Flow
from literals import Part, Source
from shapes import ANY_TABLE, LOOKS_LIKE_SQL, MAY_BE_SQL, QUERY, SQL_WORD, STARTS_AS_SQL, with_holes
from values import NAME_LIST, UNKNOWN, String, Value, called, hole_at, replaced, text_at, text_of

Json = dict[str, Any]

# What runs SQL, with the position of that argument.
RUNNERS = {
    **dict.fromkeys(["execute", "executemany", "executescript", "exec_driver_sql", "execute_sql", "copy_expert"], 0),
    **dict.fromkeys(["fetchrow", "fetchval", "fetch_all", "fetch_one", "fetch_val", "read_sql", "read_sql_query", "RunSQL", "RawSQL"], 0),
    **dict.fromkeys(["read_database", "read_database_uri"], 0),
    **dict.fromkeys(["execute_values", "execute_batch"], 1),
}
# These do only if their object looks like a connection, or for fetch if the file imports asyncpg.
COMMON_RUNNERS = {"fetch", "prepare", "copy", "stream", "mogrify", "raw", "scalar", "scalars", "exec"}
# And these only on a connection in a file that imports their driver.
DRIVER_RUNNERS = {"cursor": "asyncpg", "run": "pg8000"}
# What takes a table or function by its name, with the position of that.
BY_NAME = {
    **dict.fromkeys(["callproc", "copy_records_to_table", "copy_to_table", "copy_from_table", "read_sql_table", "to_sql", "write_database"], 0),
    **dict.fromkeys(["copy_from", "copy_to"], 1),
}
# What shows its argument to a person.
MESSAGES = re.compile(r"print|debug|info|warn|warning|error|exception|critical|\w*(Error|Exception)")
KEYWORDS = ("query", "sql", "statement", "operation", "command", "table", "table_name", "name")
CONNECTION = re.compile(r"(?i)(\b|_)(cur|curs|cursor|con|conn|connection|cnx|db|pg|database|pool|session|engine|tx|transaction|objects)\d*(\(.*\))?$")

POSTGRESQL = {"psycopg", "psycopg2", "psycopg_pool", "asyncpg", "aiopg", "pg8000", "pgdb"}
OTHERS = {
    *("sqlite3", "aiosqlite", "apsw", "MySQLdb", "pymysql", "aiomysql", "mysql", "mariadb", "pymssql", "pyodbc", "oracledb", "cx_Oracle"),
    *("duckdb", "snowflake", "redshift_connector", "clickhouse_driver", "clickhouse_connect", "cassandra", "trino", "pyhive"),
}
ORMS = {"django", "peewee", "playhouse", "tortoise"}
MODELS = {"models.Model", "db.Model", "peewee.Model", "db.Entity"}
# How a model declares a column, with the packages that the file must import for that to be one.
FIELDS: tuple[tuple[re.Pattern[str], set[str]], ...] = (
    (re.compile(r"models\.\w*(Field|ForeignKey)|db\.Column|(\w+\.)*(mapped_column|Mapped)"), set()),
    (re.compile(r"(\w+\.)*\w+Field"), ORMS - {"django"}),
    (re.compile(r"(\w+\.)*Column"), {"sqlalchemy"}),
)

PLACEHOLDER = re.compile(r"%%|%(?:\([^)]*\))?[sbt]")
WORD = re.compile(r"[^\W\d]\w*")

# A file with none of this need not be parsed.
CLUES = (
    *(*RUNNERS, *BY_NAME, *DRIVER_RUNNERS.values(), *(ORMS - {"django"}), "AsIs", "sqlalchemy", "sqlmodel", "__tablename__", "db_table"),
    *("class Meta", "Model", "models.", "db.", "Mapped", "mapped_column", "reflect", "automap_base"),
)
COMMON_CALL = re.compile(rf"\.(?:{'|'.join(sorted(COMMON_RUNNERS))})\s*\((?!\))")


def analyze(text: str) -> Json:
    if not (any(clue in text for clue in CLUES) or COMMON_CALL.search(text) or SQL_WORD.search(text)):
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


def assignments(body: Iterable[ast.AST]) -> list[tuple[str, ast.expr]]:
    """Return each plain name that is assigned to, with its value."""
    return [
        (target.id, statement.value)
        for statement in body
        if isinstance(statement, (ast.Assign, ast.AnnAssign)) and statement.value
        for target in (statement.targets if isinstance(statement, ast.Assign) else [statement.target])
        if isinstance(target, ast.Name)
    ]


class Finder(Flow):
    def __init__(self, source: Source, module: ast.Module) -> None:
        everything = statements(module.body)
        super().__init__(source, {name for node in everything if isinstance(node, (ast.Global, ast.Nonlocal)) for name in node.names})
        self.packages: set[str] = set()
        self.table_functions = {"db.Table"}
        for node in everything:
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                self.note_import(node)
        self.is_migration = bool(re.search(r"^(down_revision\b|class Migration\()", source.text, re.MULTILINE))
        # The strings that are run, each with whether it is sure to be SQL for PostgreSQL, and those that only look like SQL.
        self.run: dict[String, bool] = {}
        self.loose: dict[String, None] = {}
        # Those that only may be SQL, and where the parts of messages start.
        self.doubtful: dict[String, None] = {}
        self.said: set[int] = set()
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
        if earlier := self.gaps.get(at):  # as from another branch
            names, unknown = sorted({*names, *earlier["names"]}), unknown or not earlier["names"]
        if names or unknown:
            self.gaps[at] = {"range": at, "reason": reason, "names": [] if unknown else names}

    def on_call(self, node: ast.Call) -> None:
        name = called(node)
        for handed in node.args:
            self.on_passing(handed)
        if name in RUNNERS or name in COMMON_RUNNERS or DRIVER_RUNNERS.get(name) in self.packages:
            on_connection = is_of_connection(node.func)
            runs = name in RUNNERS or on_connection or name == "fetch" and "asyncpg" in self.packages
            if runs and (sql := argument(node, RUNNERS.get(name, 0))):
                self.on_run(sql, on_connection)
                if name == "read_sql":  # which takes a table too
                    self.gap(self.source.range(sql), "a call of read_sql", tuple(s for s in self.known(sql) if NAME_LIST.fullmatch(text_of(s))))
        elif name in BY_NAME and (table := argument(node, BY_NAME[name])):
            self.gap(self.source.range(table), f"a call of {name}", self.known(table))
        elif name == "AsIs" and node.args:
            value = self.known(node.args[0])
            self.gap(self.source.range(node), "SQL that is passed as a parameter", UNKNOWN if any("*" in text_of(s) for s in value) else value)
        elif name in ("reflect", "automap_base", "generate_models"):
            if name != "reflect" or "sqlalchemy" in self.packages or re.search(r"(?i)(meta|metadata|db)\.reflect", ast.unparse(node.func)):
                self.gap(self.source.range(node), "a table that an ORM reflects", UNKNOWN)
        elif MESSAGES.fullmatch(name):
            start, end = self.source.range(node)
            self.said.update(part.start for handed in node.args for s in self.known(handed) for part in s if start <= part.start < end and part.text)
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
        inner = statements(node.body)
        meta = assignments(statement for held in node.body if isinstance(held, ast.ClassDef) and held.name == "Meta" for statement in held.body)
        tables = [value for name, value in assignments(inner) if name in ("__tablename__", "db_table")]
        # Other libraries have a Meta too, where a table may be a class.
        tables += [value for name, value in meta if name == "table_name" or name == "table" and "tortoise" in self.packages]
        for table in tables:
            self.gap(self.source.range(table), "a table that an ORM maps", self.known(table))
        for held in inner:
            if isinstance(held, ast.FunctionDef) and held.name == "__tablename__":
                self.gap(self.source.range(held), "a table that an ORM names", UNKNOWN)
        if node.bases and not tables and self.is_model(node):
            self.gap(self.source.range(node.bases[0]), "a table that an ORM names", UNKNOWN)

    def is_model(self, node: ast.ClassDef) -> bool:
        bases, assigned = {ast.unparse(base) for base in node.bases}, assignments(node.body)
        if bases & MODELS or "Model" in bases and self.packages & ORMS or any(keyword.arg == "table" for keyword in node.keywords):
            return True
        if any(name in ("__abstract__", "__table__") for name, _ in assigned) or any(base.endswith("DeclarativeBase") for base in bases):
            return False
        kinds = [value.func for _, value in assigned if isinstance(value, ast.Call)]
        kinds += [held.annotation.value for held in node.body if isinstance(held, ast.AnnAssign) and isinstance(held.annotation, ast.Subscript)]
        return any(field.fullmatch(ast.unparse(kind)) for kind in kinds for field, needs in FIELDS if not needs or needs & self.packages)

    def on_string(self, node: ast.expr) -> None:
        if isinstance(node, ast.Constant):
            text = node.value.decode("latin-1") if isinstance(node.value, bytes) else node.value
            if not (isinstance(text, str) and MAY_BE_SQL.search(text)):
                return
        if self.known(node) != UNKNOWN:
            self.on_assignment(self.value(node))

    def on_assignment(self, value: Value) -> None:
        for string in value:
            if MAY_BE_SQL.search(text := text_of(string)) and all(part.start >= 0 for part in string):
                looks, said = LOOKS_LIKE_SQL.match(text), self.is_said(string)
                if looks and not said:
                    self.loose[string] = None
                elif looks or not said:  # a query that is printed may be piped to psql
                    self.doubtful[string] = None

    def is_said(self, string: String) -> bool:
        return any(part.start in self.said for part in string)

    def strings(self) -> dict[String, bool]:
        """Return those that are run, and those that look like SQL unless they are only a step on the way to another. Note gaps for the rest."""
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
                if with_holes(text_of(string)) != text_of(string):
                    self.doubt(string, "SQL that may be filled in elsewhere")
        for string in self.doubtful:
            if not all(covered[part.start] for part in string if part.text.strip()):
                self.doubt(string, "a string that may be SQL")
        return found

    def doubt(self, string: String, reason: str) -> None:
        """Note a gap, which unlike SQL gets no diagnostic if the string is prose after all."""
        anything = ANY_TABLE.match(with_holes(text_of(string))) and not self.is_said(string)
        self.gap((string[0].start, string[0].end), reason, UNKNOWN if anything else text_at(string[0], text_of(string)))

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
