"""A forge-lsp plugin that finds the SQL in Python files. It runs none of their code.

docs/plugins.md explains the protocol, and what this plugin finds.
"""

from __future__ import annotations

import json
import os
import sys
import zlib
from typing import Any

from finder import analyze

SOURCES = ("sql_in_python.py", "finder.py", "shapes.py", "flow.py", "values.py", "literals.py")


def version() -> str:
    """Change with all that decides a result, so that forge-lsp drops what it has cached."""
    checksum = 0
    for name in SOURCES:
        with open(os.path.join(os.path.dirname(__file__), name), "rb") as source:
            checksum = zlib.crc32(source.read(), checksum)
    return f"{checksum:08x} on Python {sys.version_info.major}.{sys.version_info.minor}"


def answer(method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        return {"result": {"protocol": 1, "version": version(), "positions": "characters"}}
    if method == "analyze":
        return {"result": analyze(params["text"])}
    return {"error": {"code": -32601, "message": f"unknown method {method}"}}


def main() -> None:
    for line in sys.stdin.buffer:
        request = json.loads(line)
        response = {"jsonrpc": "2.0", "id": request["id"], **answer(request["method"], request["params"])}
        print(json.dumps(response), flush=True)


if __name__ == "__main__":
    main()
