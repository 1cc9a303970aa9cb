"""Works out the strings that an expression may stand for."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable
from itertools import product

import literals
from literals import Part, Source

# One string, and all the strings that something may be.
String = tuple[Part, ...]
Value = tuple[String, ...]

# What a variable holds when nothing is known of it. It gets its range where it is used.
UNPLACED = Part(-1, -1, hole="sql")
UNKNOWN: Value = ((UNPLACED,),)

MOST_STRINGS = 16
MOST_PARTS = 2000

PERCENT_FIELD = re.compile(r"%(?:\((\w+)\))?[-#0 +]*\d*(?:\.\d+)?([a-zA-Z%])")
BRACE_FIELD = re.compile(r"\{\{|\}\}|\{([^{}!:]*)([^{}]*)\}")
BIND_PARAMETER = re.compile(r"\\:|(?<![:\w\\]):\w+(?![:\w])")
NAME_LIST = re.compile(r"""\s*[\w."]+(\s*,\s*[\w."]+)*\s*""")

# Calls that return their first argument, and methods that return their object, as far as SQL can tell.
WRAPPERS = {"SQL", "dedent", "cleandoc", "str"}
KEEPERS = {"as_string", "encode", "decode", "bindparams", "columns", "execution_options"}
TRIMMERS = {"strip", "lstrip", "rstrip"}
DATA = {"Literal", "Placeholder", "int", "float", "len", "quote_literal"}
NAMES = {"Identifier", "quote_ident", "quote_name"}


def called(node: ast.Call) -> str:
    return node.func.attr if isinstance(node.func, ast.Attribute) else node.func.id if isinstance(node.func, ast.Name) else ""


def text_of(string: String) -> str:
    return "".join("\0" if part.hole else part.text for part in string)


def either(*values: Value) -> Value:
    strings = list(dict.fromkeys(string for value in values for string in value))
    if len(strings) > MOST_STRINGS:
        # Each optional clause doubles the strings, but one that has all the parts of another has all its names.
        longest: dict[String, set[Part]] = {}
        for string in sorted(strings, key=len, reverse=True):
            if not any(parts.issuperset(string) for parts in longest.values()):
                longest[string] = set(string)
        strings = list(longest)
    return tuple(strings) if len(strings) <= MOST_STRINGS else (*strings[: MOST_STRINGS - 1], *UNKNOWN)


def joined(values: Iterable[Value]) -> Value:
    result: Value = ((),)
    for value in values:
        result = either(tuple(left + right if len(left) + len(right) <= MOST_PARTS else UNKNOWN[0] for left, right in product(result, value)))
    return result


def replaced(value: Value, pattern: re.Pattern[str], fill: Callable[[re.Match[str], Part, int], Value]) -> Value:
    """Replace each match. fill also gets its place, and how many matches without a name came before it."""
    results = []
    for string in value:
        pieces: list[Value] = []
        position = 0
        for part in string:
            done = 0
            for match in pattern.finditer(part.text):
                pieces += [((part.cut(done, match.start()),),), fill(match, part.cut(*match.span()), position)]
                position += bool(pattern.groups and not match[1] and match[0] not in ("%%", "{{", "}}"))
                done = match.end()
            pieces.append(((part.cut(done, len(part.text)) if done else part,),))
        results.append(joined(pieces))
    return either(*results)


def hole_at(place: Part, kind: str) -> Value:
    return ((Part(place.start, place.end, hole=kind),),)


def text_at(place: Part, text: str) -> Value:
    return ((Part(place.start, place.end, text),),)


def pinned(value: Value) -> Value:
    """Keep a rename from editing bare names that are stored apart from their SQL, as other code may use them too."""
    return tuple(tuple(part._replace(editable=False) for part in s) if NAME_LIST.fullmatch(text_of(s)) else s for s in value)


class Evaluator:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.variables: dict[str, Value] = {}
        # The names under which the file has SQLAlchemy's text().
        self.text_functions: set[str] = set()
        self.literals: dict[ast.expr, list[Part]] = {}

    def hole(self, node: ast.expr, kind: str = "sql") -> Value:
        return ((Part(*self.source.range(node), hole=kind),),)

    def value(self, node: ast.expr) -> Value:
        return self.placed(self.known(node), Part(*self.source.range(node)))

    def placed(self, value: Value, at: Part) -> Value:
        return tuple(tuple(at._replace(hole="sql") if part is UNPLACED else part for part in string) for string in value)

    def known(self, node: ast.expr) -> Value:
        if isinstance(node, ast.Name):
            return pinned(self.variables.get(node.id, UNKNOWN))
        if isinstance(node, ast.Constant) and not isinstance(node.value, (str, bytes)):
            return self.hole(node, "value")
        if isinstance(node, (ast.Constant, ast.JoinedStr)) or type(node).__name__ == "TemplateStr":
            return self.literal(node)
        if isinstance(node, ast.IfExp):
            return either(self.known(node.body), self.known(node.orelse))
        if isinstance(node, ast.BinOp):
            return self.operation(self.known(node.left), node.op, node.right, node.left)
        if isinstance(node, ast.Call):
            return self.call(node)
        return UNKNOWN

    def operation(self, left: Value, operator: ast.operator, right: ast.expr, left_node: ast.expr) -> Value:
        if not isinstance(operator, (ast.Add, ast.Mod)) or left == UNKNOWN and (isinstance(operator, ast.Mod) or self.known(right) == UNKNOWN):
            return UNKNOWN
        left = self.placed(left, Part(*self.source.range(left_node)))
        if isinstance(operator, ast.Add):
            return joined([left, self.value(right)])
        if isinstance(right, ast.Dict):
            named = {str(key.value): item for key, item in zip(right.keys, right.values) if isinstance(key, ast.Constant)}
            return self.format(left, PERCENT_FIELD, [], named if len(named) == len(right.keys) else {})
        return self.format(left, PERCENT_FIELD, right.elts if isinstance(right, ast.Tuple) else [right], {})

    def literal(self, node: ast.expr) -> Value:
        if node not in self.literals:
            self.literals[node] = literals.read(self.source.text, *self.source.range(node))
        parts, items = self.literals[node], getattr(node, "values", [node])
        expected = (item.value if isinstance(item, ast.Constant) else "\0" for item in items)
        # Where we read a literal otherwise than Python does, we do not know it.
        if text_of(tuple(parts)) != "".join(text.decode("latin-1") if isinstance(text, bytes) else str(text) for text in expected):
            return UNKNOWN
        if isinstance(node, ast.Constant):
            return (tuple(parts),)
        fields = (item for item in items if not isinstance(item, ast.Constant))
        return joined(self.field(next(fields), part) if part.hole else ((part,),) for part in parts)

    def field(self, field: ast.FormattedValue, place: Part) -> Value:
        specifier = self.source.text[place.start : place.end - 1].rpartition(":")[2] if field.format_spec else ""
        if not isinstance(field, ast.FormattedValue):  # a t-string's, as psycopg reads it
            return hole_at(place, {"i": "name", "q": "sql"}.get(specifier, "value"))
        if field.conversion == ord("r") or specifier.endswith(("d", "f")):
            return hole_at(place, "value")
        # Before Python 3.12 the positions within a field are not reliable, so only those of other places are kept.
        value = self.known(field.value)
        if not isinstance(field.value, ast.Name) and not all(place.start <= part.start <= place.end or part is UNPLACED for s in value for part in s):
            return hole_at(place, "sql")
        return self.placed(value, place)

    def format(self, template: Value, pattern: re.Pattern[str], listed: list[ast.expr], named: dict[str, ast.expr]) -> Value:
        if any(isinstance(item, ast.Starred) for item in listed):
            listed = []
        arguments = {**{str(i): item for i, item in enumerate(listed)}, **named}

        def fill(match: re.Match[str], place: Part, position: int) -> Value:
            if match[0] in ("%%", "{{", "}}"):
                return text_at(place, match[0][0])
            if match[2].endswith(("d", "i", "f", "r")):
                return hole_at(place, "value")
            argument = arguments.get(match[1] or str(position))
            return pinned(self.value(argument)) if argument else hole_at(place, "sql")

        return replaced(template, pattern, fill)

    def is_text(self, node: ast.Call) -> bool:
        return called(node) in ("text", *self.text_functions) and bool(node.args) and ast.unparse(node.func) in self.text_functions

    def call(self, node: ast.Call) -> Value:
        name, arguments = called(node), node.args
        if self.is_text(node):
            return replaced(self.known(arguments[0]), BIND_PARAMETER, lambda m, at, _: text_at(at, ":") if m[0] == "\\:" else hole_at(at, "value"))
        if name in WRAPPERS and len(arguments) == 1 or name == "cast" and len(arguments) == 2 and "tr" in ast.unparse(arguments[0]):
            return self.known(arguments[-1])
        if name in DATA:
            return self.hole(node, "value")
        if name in NAMES:
            return self.identifier(node)
        if not isinstance(node.func, ast.Attribute) or name not in ("format", "join", *KEEPERS, *TRIMMERS):
            return UNKNOWN
        subject = self.known(node.func.value)
        if subject == UNKNOWN or name in KEEPERS or name in TRIMMERS and not arguments:
            return subject
        if name == "format":
            return self.format(subject, BRACE_FIELD, arguments, {keyword.arg: keyword.value for keyword in node.keywords if keyword.arg})
        return self.join(subject, arguments[0]) if name == "join" and arguments else UNKNOWN

    def identifier(self, node: ast.Call) -> Value:
        values = [self.known(argument) for argument in node.args]
        if not values or any(len(value) > 1 or "\0" in text_of(value[0]) for value in values):
            return self.hole(node, "name")
        quoted = ('"' + text_of(value[0]).replace('"', '""') + '"' for value in values)
        return text_at(Part(*self.source.range(node)), ".".join(quoted))

    def join(self, separator: Value, items: ast.expr) -> Value:
        """However often an item is repeated, it has the names that it has once."""
        if isinstance(items, ast.BinOp) and isinstance(items.op, ast.Mult):
            items = items.left if isinstance(items.left, (ast.List, ast.Tuple, ast.Constant)) else items.right
            if isinstance(items, ast.Constant) and items.value == "?":
                return self.hole(items, "value")
        if isinstance(items, (ast.List, ast.Tuple)):
            values = [pinned(self.value(item)) for item in items.elts]
            return joined(piece for i, value in enumerate(values) for piece in ([separator, value] if i else [value]))
        if isinstance(items, (ast.GeneratorExp, ast.ListComp)):
            outer = self.variables
            bound = {name.id for loop in items.generators for name in ast.walk(loop.target) if isinstance(name, ast.Name)}
            self.variables = {name: value for name, value in outer.items() if name not in bound}
            item, self.variables = self.value(items.elt), outer
            return item
        if isinstance(items, ast.Call) and called(items) == "map" and items.args and ast.unparse(items.args[0]).rpartition(".")[2] in NAMES:
            return self.hole(items, "name")
        return UNKNOWN
