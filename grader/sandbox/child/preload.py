"""Imports all that a submission may need, since a confined child cannot open a file."""

import contextlib
import sys
from collections.abc import Iterable
from importlib import import_module
from types import ModuleType

from grader.limits import DEFAULT_MODULES

# The standard library loads these on first use. Some exist only in some versions of Python.
_LOADED_LATE = """
    _colorize _pydatetime _pylong _sha2 _sha512 _strptime _suggestions annotationlib ast
    collections.abc inspect linecache tokenize weakref
""".split()  # noqa: SIM905
_CODECS = """
    ascii cp437 cp866 cp1250 cp1251 cp1252 hex_codec iso8859_5 koi8_r koi8_u latin_1 mac_cyrillic
    raw_unicode_escape rot_13 unicode_escape utf_7 utf_8_sig utf_16 utf_16_be utf_16_le utf_32
    utf_32_be utf_32_le
""".split()  # noqa: SIM905
_NOT_LIBRARY_CODE = frozenset({"conftest", "distutils", "f2py", "setup", "test", "tests"})


def preload(named_modules: Iterable[str]) -> None:
    for name in sorted(DEFAULT_MODULES):
        import_module(name)
    for name in [*_LOADED_LATE, *(f"encodings.{codec}" for codec in _CODECS)]:
        with contextlib.suppress(ImportError):
            import_module(name)
    for name in named_modules:
        _import_submodules(import_module(name))


def _import_submodules(package: ModuleType) -> None:
    import pkgutil

    for found in pkgutil.iter_modules(getattr(package, "__path__", [])):
        if found.name.startswith("_") or found.name in _NOT_LIBRARY_CODE:
            continue
        name = f"{package.__name__}.{found.name}"
        # A part that needs something absent could not be used outside the sandbox either.
        with contextlib.suppress(Exception):
            _import_submodules(sys.modules.get(name) or import_module(name))
