"""Reads string literals so that each character keeps its place in the file, which `ast` does not tell."""

from __future__ import annotations

import ast
import codecs
import re
from typing import NamedTuple


class Part(NamedTuple):
    """Some text of a string, or a hole in it, with the range of the file that it comes from."""

    start: int
    end: int
    text: str = ""
    hole: str = ""  # "value", "name" or "sql"
    # The file has this very text in the range, and a rename may change it.
    editable: bool = False

    def cut(self, start: int, end: int) -> Part:
        """Return a slice of the text. One of an escape keeps the whole range."""
        if self.end - self.start != len(self.text):
            return self._replace(text=self.text[start:end])
        return self._replace(start=self.start + start, end=self.start + end, text=self.text[start:end])


class Source:
    def __init__(self, text: str) -> None:
        self.text = text
        self.lines = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", text)), len(text)]
        self.ascii = text.isascii()

    def offset(self, line: int, column: int) -> int:
        """Convert a position of `ast`, whose columns count bytes."""
        start = self.lines[min(line, len(self.lines)) - 1]
        if self.ascii:
            return min(start + column, len(self.text))
        return start + len(self.text[start : start + column].encode()[:column].decode(errors="ignore"))

    def range(self, node: ast.expr | ast.stmt) -> tuple[int, int]:
        return self.offset(node.lineno, node.col_offset), self.offset(node.end_lineno or 1, node.end_col_offset or 0)


OPENING = re.compile(r"""(?:\s|\\\r?\n|#[^\r\n]*)*([A-Za-z]{0,2})('''|\"\"\"|'|")""")
ESCAPE = re.compile(r"\\(?:\r\n?|[0-7]{1,3}|x..|u.{4}|U.{8}|N\{[^}]*\}|.)", re.DOTALL)
BYTES_ESCAPE = re.compile(r"\\(?:\r\n?|[0-7]{1,3}|x..|.)", re.DOTALL)
SPECIAL = re.compile(r"""[\\{}'"\r]""")
IN_FIELD = re.compile(r"""'''.*?'''|\"\"\".*?\"\"\"|'[^'\n]*'|"[^"\n]*"|[{}]""", re.DOTALL)


def read(text: str, start: int, end: int) -> list[Part]:
    """Read the adjacent literals in a range. Each field of an f-string is a hole."""
    parts: list[Part] = []
    while opening := OPENING.match(text, start, end):
        start = read_body(text, opening.end(), end, opening[1].lower(), opening[2], parts)
    return parts


def read_body(text: str, start: int, end: int, prefix: str, quote: str, parts: list[Part]) -> int:
    """Append the parts of one literal, and return where it ends."""
    formatted = "f" in prefix or "t" in prefix
    at = start
    while special := SPECIAL.search(text, at, end):
        at, character = special.start(), special[0]
        if text.startswith(quote, at):
            break
        if character == "\r":
            part = Part(at, at + (2 if text.startswith("\r\n", at) else 1), "\n")
        elif character in "{}" and formatted and text[at + 1] == character:
            part = Part(at, at + 2, character)
        elif character == "{" and formatted:
            part = Part(at, field_end(text, at, end), hole="sql")
        elif character == "\\" and "r" not in prefix and (escape := unescape(text, at, "b" in prefix)):
            part = escape
        else:
            at += 2 if character == "\\" and text[at + 1] in "\\'\"" else 1
            continue
        parts += [Part(start, at, text[start:at], editable=True), part] if start < at else [part]
        start = at = part.end
    if start < at:
        parts.append(Part(start, at, text[start:at], editable=True))
    return at + len(quote)


def unescape(text: str, at: int, in_bytes: bool) -> Part | None:
    """Return None for a backslash that stands for itself."""
    escape = (BYTES_ESCAPE if in_bytes else ESCAPE).match(text, at)
    if not escape or escape[0][1] not in "\r\n\\'\"abfnrtv01234567x" + ("" if in_bytes else "uUN"):
        return None
    return Part(at, escape.end(), "" if escape[0][1] in "\r\n" else codecs.decode(escape[0], "unicode_escape"))


def field_end(text: str, start: int, end: int) -> int:
    depth = 0
    for token in IN_FIELD.finditer(text, start, end):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return token.end()
    return end
