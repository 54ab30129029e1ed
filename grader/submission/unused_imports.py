"""Finds imports that would fail in the sandbox, so that unused ones can be left out."""

import ast
import sys
from collections.abc import Container


def would_fail(node: ast.AST, allowed: Container[str]) -> bool:
    """For a child, where every module that can be imported is loaded already."""
    match node:
        case ast.Import(names):
            modules = (each.name for each in names)
            return not all(m.partition(".")[0] in allowed and m in sys.modules for m in modules)
        case ast.ImportFrom(str(module), names, 0) if module.partition(".")[0] in allowed:
            loaded = sys.modules.get(module)
            return not all(each.name == "*" or hasattr(loaded, each.name) for each in names)
    return isinstance(node, ast.ImportFrom)


def drop_from_functions(tree: ast.AST, allowed: Container[str]) -> bool:
    """Removes such imports from functions, if nothing reads their names. Says whether it did."""
    dropped = False
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    for function in functions:
        if failing := {i: n for i, n in enumerate(function.body) if would_fail(n, allowed)}:
            read = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
            shares = any(isinstance(node, ast.Global | ast.Nonlocal) for node in function.body)
            for index, node in failing.items():
                names = {each.asname or each.name.partition(".")[0] for each in vars(node)["names"]}
                if not shares and read.isdisjoint(names):
                    function.body[index] = ast.copy_location(ast.Pass(), node)
                    dropped = True
    return dropped
