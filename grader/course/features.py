"""Catches a misspelt name in a source rule, which would otherwise never match."""

import difflib
import pkgutil
from collections.abc import Container

_USUAL_ALIASES = {"np": "numpy", "pd": "pandas", "F": "torch.nn.functional", "nn": "torch.nn"}


def misspelling(feature: str, packages: Container[str]) -> str | None:
    """What is wrong with the name. One from a package that is not allowed may be anything."""
    package, dot, rest = feature.partition(".")
    if dot and package in _USUAL_ALIASES:
        return f"write the module's full name, as in `{_USUAL_ALIASES[package]}.{rest}`"
    close = difflib.get_close_matches(feature, ("loops", "recursion"), 1, 0.75)
    if close and close != [feature]:
        return f"did you mean `{close[0]}`?"
    if dot and package in packages:
        try:
            pkgutil.resolve_name(feature)
        except (ImportError, AttributeError, ValueError):
            return f"`{package}` has no `{rest}`"
    return None
