"""Finds imports that would fail in the sandbox, so that unused ones can be left out."""

import ast
import sys
from collections.abc import Container


def would_fail(node: ast.AST, allowed: Container[str]) -> bool:
    """For a child, where every module that can be imported is loaded already."""
    match node:
        case ast.Import(names):
            return any(each.name.partition(".")[0] not in allowed for each in names)
        case ast.ImportFrom(str(module), names, 0) if module.partition(".")[0] in allowed:
            loaded = sys.modules.get(module)
            return not all(each.name == "*" or hasattr(loaded, each.name) for each in names)
    return isinstance(node, ast.ImportFrom)


def drop_from_functions(tree: ast.AST, allowed: Container[str]) -> bool:
    """Removes such imports from functions, if nothing reads their names. Says whether it did."""
    dropped = False
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    for function in functions:
        if failing := [node for node in function.body if would_fail(node, allowed)]:
            read = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
            shares = any(isinstance(node, ast.Global | ast.Nonlocal) for node in function.body)
            for node in failing:
                names = {each.asname or each.name.partition(".")[0] for each in vars(node)["names"]}
                if not shares and read.isdisjoint(names):
                    function.body[function.body.index(node)] = ast.copy_location(ast.Pass(), node)
                    dropped = True
    return dropped
