"""Walks a module in the order that it runs, and keeps track of the strings in its variables."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterable

from literals import Source
from values import UNKNOWN, Evaluator, Value, either

Variables = dict[str, Value]

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
LOOPS = (ast.For, ast.AsyncFor, ast.While)
STRINGS = (ast.Constant, ast.JoinedStr, ast.BinOp, ast.Call, ast.IfExp)


class Flow(Evaluator):
    """A subclass is told of each call, class, string and assigned expression, while the variables are as they are there."""

    def __init__(self, source: Source, shared: set[str]) -> None:
        super().__init__(source)
        # The names that are declared global or nonlocal, and so may change at any time.
        self.shared = shared
        # Each assignment in the current scope, and the functions that it defines.
        self.assigned: list[tuple[str, Value]] = []
        self.functions: dict[ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, None] = {}
        self.loop_depth = 0

    def on_call(self, node: ast.Call) -> None: ...

    def on_passing(self, node: ast.expr) -> None: ...

    def on_class(self, node: ast.ClassDef) -> None: ...

    def on_string(self, node: ast.expr) -> None: ...

    def on_assignment(self, value: Value) -> None: ...

    def scope(self, body: Iterable[ast.AST], variables: Variables, is_module: bool = False) -> None:
        self.variables, self.assigned, self.functions = variables, [], {}
        self.walk_all(body)
        # A function runs later. A module has then run to its end, but another function may be anywhere.
        counts = Counter(name for name, _ in self.assigned)
        visible = {name: value if counts[name] <= 1 or is_module else UNKNOWN for name, value in self.variables.items()}
        for function in list(self.functions):
            arguments = {argument.arg for argument in ast.walk(function.args) if isinstance(argument, ast.arg)}
            statements = function.body if isinstance(function.body, list) else [function.body]
            self.scope(statements, {**visible, **dict.fromkeys(arguments, UNKNOWN)})

    def assign(self, name: str, value: Value) -> None:
        if name in self.shared:
            value = either(value, UNKNOWN)
        self.assigned.append((name, value))
        self.variables[name] = value
        if value != UNKNOWN:
            self.on_assignment(value)

    def walk_all(self, nodes: Iterable[ast.AST]) -> None:
        for node in nodes:
            self.walk(node)

    def walk(self, node: ast.AST) -> None:
        if isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Load):
                self.assign(node.id, UNKNOWN)
        elif isinstance(node, ast.expr):
            self.expression(node)
        elif isinstance(node, (ast.Assign, ast.AnnAssign, ast.AugAssign)):
            self.assignment(node)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            pass  # a docstring
        elif isinstance(node, ast.If):
            self.branch(node)
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            self.functions[node] = None
            self.walk_all([*node.decorator_list, node.args])
            self.assign(node.name, UNKNOWN)
        elif isinstance(node, ast.ClassDef):
            self.on_class(node)
            outer, count = dict(self.variables), len(self.assigned)
            self.walk_all(ast.iter_child_nodes(node))
            self.variables, self.assigned = outer, self.assigned[:count]
            self.assign(node.name, UNKNOWN)
        elif isinstance(node, (*LOOPS, ast.Try)) or type(node).__name__ in ("TryStar", "Match"):
            self.jumps(node)
        else:
            if isinstance(node, ast.alias):
                self.assign(node.asname or node.name.partition(".")[0], UNKNOWN)
            elif isinstance(name := getattr(node, "name", None) or getattr(node, "rest", None), str):  # of except and case
                self.assign(name, UNKNOWN)
            self.walk_all(ast.iter_child_nodes(node))

    def expression(self, node: ast.expr) -> None:
        if isinstance(node, ast.Lambda):
            self.functions[node] = None
        elif isinstance(node, COMPREHENSIONS):
            outer = dict(self.variables)
            self.walk_all([*node.generators, *([node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt])])
            self.variables = outer
            self.walk_all(inner.target for inner in ast.walk(node) if isinstance(inner, ast.NamedExpr))
        else:
            if isinstance(node, ast.Call):
                self.on_call(node)
            if isinstance(node, STRINGS):
                self.on_string(node)
            children = ast.iter_child_nodes(node)
            self.walk_all(child for child in children if not isinstance(node, ast.JoinedStr) or not isinstance(child, ast.Constant))

    def assignment(self, node: ast.Assign | ast.AnnAssign | ast.AugAssign) -> None:
        if node.value is None:
            return
        self.walk(node.value)
        self.on_passing(node.value)
        if isinstance(node, ast.AugAssign):
            value = self.operation(self.known(node.target), node.op, node.value, node.target)
        else:
            value = self.known(node.value)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            if isinstance(target, ast.Name):
                self.assign(target.id, value)
            else:
                self.walk(target)

    def branch(self, node: ast.If) -> None:
        self.walk(node.test)
        before, count, ends = self.variables, len(self.assigned), []
        for body in (node.body, node.orelse):
            self.variables = dict(before)
            self.walk_all(body)
            if not body or not isinstance(body[-1], (ast.Return, ast.Raise)):
                ends.append(self.variables)
        self.variables = before
        # A branch that leaves a variable unbound adds nothing, as using it would then be an error.
        for name in dict(self.assigned[count:]) if ends else ():
            self.variables[name] = either(*(end.get(name, ()) for end in ends)) or UNKNOWN

    def jumps(self, node: ast.AST) -> None:
        """Walk a statement that may be left or repeated anywhere. Around each of its blocks, a variable may have any value that it gets."""
        before, count = dict(self.variables), len(self.assigned)

        def widen() -> None:
            for name, value in self.assigned[count:]:
                before[name] = either(before.get(name, ()), value)
            self.variables = dict(before)

        self.loop_depth += 1
        for _ in range(2 if isinstance(node, LOOPS) and self.loop_depth <= 3 else 1):
            for field, content in ast.iter_fields(node):
                if field in ("handlers", "cases"):
                    for block in content:
                        widen()
                        self.walk(block)
                elif isinstance(node, ast.For) and isinstance(content, ast.Name) and isinstance(node.iter, (ast.List, ast.Tuple)):
                    self.assign(content.id, either(*(self.known(item) for item in node.iter.elts)) or UNKNOWN)
                elif isinstance(content, ast.AST):
                    self.walk(content)
                elif isinstance(content, list) and content:
                    if field != "body":
                        widen()
                    self.walk_all(content)
            widen()
            if all(value == UNKNOWN for _, value in self.assigned[count:]):
                break
        self.loop_depth -= 1
