"""Tries converting a value of the wrong type, to tell whether the type is its only fault."""

import re
from typing import Any

from grader.i18n import _
from grader.model.values.arrays import Array, Scalar
from grader.model.values.comparing import Difference, Equality, difference, identity
from grader.model.values.tables import Table

_NUMERAL = re.compile(r"\s*[-+]?\d{1,100}(\.\d{1,100})?\s*")
_SETS = {set, frozenset}


def by_value(equality: Equality) -> Equality:
    """The same, but for the types of numbers and of sequences."""
    return equality._replace(
        exact_dtype=False, ignore_number_types=True, ignore_sequence_types=True
    )


def left_after_converting(found: Difference, equality: Equality) -> Difference | None:
    """What differs in spite of the usual conversions. It is the type, if none of them applies."""
    expected, actual = found.expected, found.actual
    loose = by_value(equality)._replace(ignore_order=equality.ignore_order and not found.path)
    kinds = {type(expected), type(actual)}
    if kinds & _SETS and kinds <= {*_SETS, list, tuple}:
        if type(expected) in _SETS:
            actual = {identity(each): each for each in actual}.values()
        left = difference([*expected], [*actual], loose._replace(ignore_order=True))
        return left and left._replace(path=found.path)
    if kinds == {Table} and expected.is_series != actual.is_series:
        actual = _reshaped(actual, expected)
    left = difference(expected, converted(expected, actual), loose)
    return left and left._replace(path=(*found.path, *left.path))


def converted(expected: Any, actual: Any) -> Any:
    """With each numeral, number or truth value in the form of the one that is expected there."""
    kinds = type(expected), type(actual)
    if {*kinds} <= {list, tuple}:
        return kinds[1]([*map(converted, expected, actual), *actual[len(expected) :]])
    if kinds == (dict, dict):
        return {key: converted(expected.get(key), each) for key, each in actual.items()}
    if kinds in ((str, int), (str, float)) and abs(actual) < 1e100:
        return expected if _number_in(expected) == actual else str(actual)
    if kinds in ((int, str), (float, str)):
        return _number_in(actual)
    if kinds == (bool, int):
        return {0: False, 1: True}.get(actual, actual)
    return int(actual) if kinds == (int, bool) else actual


def _number_in(text: str) -> float | str:
    """Or the text itself, if it is no numeral."""
    if not _NUMERAL.fullmatch(text):
        return text
    return float(text) if "." in text else int(text)


def _reshaped(actual: Table, expected: Table) -> Table:
    """A Series as a DataFrame, or a DataFrame's likeliest column."""
    if actual.is_series and len(expected.columns) == 1:
        return Table(actual.index, actual.columns)
    if actual.is_series:
        is_reset = expected.is_numbered and expected.height == actual.height
        return Table(expected.index, actual.index + actual.columns) if is_reset else actual
    name = identity(expected.columns[0].label)
    columns = [each for each in actual.columns if identity(each.label) == name] or actual.columns
    return Table(actual.index, columns, is_series=True) if len(columns) == 1 else actual


def conversion_advice(expected: Any, actual: Any) -> str:
    """For a right value of the wrong type, where a library is involved."""
    if type(expected) is type(actual) is Table:
        if actual.is_series:
            return _("A Series becomes a DataFrame with .to_frame() or .reset_index().")
        return _("One column of a DataFrame, as in table['name'], is a Series.")
    if type(expected) is Array and expected.library == "torch":
        convertible = isinstance(actual, list | tuple | Array)
        return _("Return a tensor: torch.as_tensor() makes one.") if convertible else ""
    if type(expected) is Array:
        if isinstance(actual, list | tuple):
            return _("Return an array in place of a list: np.array() makes one.")
        return _("A tensor's .numpy() gives an array.") if type(actual) is Array else ""
    is_numpys = type(actual) in (Array, Scalar) and actual.type_name.startswith("numpy")
    if is_numpys and type(expected) not in (Scalar, Table):
        return _("Return plain Python values: .tolist() converts NumPy's.")
    return ""
