"""Words for a value that is not the expected one: an answer, a compared side or an argument."""

import ast
import math
import re
import unicodedata
import warnings
from collections import OrderedDict, deque
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from grader.escaping import one_line
from grader.feedback import Cause, Explanation
from grader.feedback.arrays import are_arrays, element_place, wrong_array
from grader.feedback.tables import wrong_table
from grader.i18n import _, ngettext
from grader.judge.comparator import ComparisonRecord, inputs_after
from grader.judge.verdicts import untouched_inputs
from grader.model.case import Case
from grader.model.exercise import Exercise
from grader.model.observation import Observation
from grader.model.values.arrays import Array, Scalar
from grader.model.values.comparing import (
    UNCHANGED,
    Difference,
    Equality,
    are_alike_types,
    difference,
    identity,
)
from grader.model.values.encoding import CYCLIC, TOO_DEEP, TOO_LARGE, Drained, Foreign
from grader.model.values.operands import TEXT_LENGTH, UNIVERSAL
from grader.model.values.printing import place, shortest, show
from grader.model.values.records import Member, Named, Record
from grader.model.values.standard import Standard
from grader.model.values.tables import Table
from grader.report import Example

_VALUE_LENGTH = 200  # within a sentence
ANSWER_LENGTH = 2000  # in an example
_NUMERAL = re.compile(r"\s*[-+]?\d{1,100}(\.\d{1,100})?\s*")
_SETS = {set, frozenset}

# Cyrillic and Greek letters and typographic signs, and the ASCII that each passes for.
_TWINS = str.maketrans(
    "аеорсухіјѕАВЕКМНОРСТУХІЗοΑΒΕΖΗΙΚΜΝΟΡΤΥΧ‐‑‒–—−‘’“”×",
    "aeopcyxijsABEKMHOPCTYXI3oABEZHIKMNOPTYX------''\"\"x",
)


def wrong_answer(
    exercise: Exercise,
    case: Case,
    found: Difference,
    example: Example,
    answers: tuple[Any, Any] | None = None,
) -> Explanation:
    """For a step that returned another value than the reference. `answers` are both, in full."""
    equality = case.comparison.equality
    if unsendable := _unsendable(found.actual):
        return Explanation(Cause.UNSENDABLE, unsendable, example)
    if _is_wrong_type(exercise, case, found):
        return _of_wrong_type(found, equality, example, answers)
    message = _wrong_content(found, equality) or _("The answer is wrong.")
    if subtlety := subtle_difference(found.expected, found.actual):
        return Explanation(Cause.LOOKS_THE_SAME, f"{message} {subtlety}", example)
    return Explanation(Cause.WRONG_VALUE, message, example)


def _of_wrong_type(
    found: Difference, equality: Equality, example: Example, answers: tuple[Any, Any] | None
) -> Explanation:
    """Names a conversion only if it gives the right value, and a wrong value if there is one."""
    message, loose = _wrong_type(found, place("answer", found.path)), equality.by_value()
    left = _left_after_converting(found, equality)
    if not left and answers:
        left = difference(answers[0], _converted(*answers), loose)  # a later part may be wrong
        left = left and _left_after_converting(left, equality)
    if not left:
        message += " " + _conversion_advice(found.expected, found.actual)
    elif are_alike_types(left.expected, left.actual, loose):
        message += f" {_('There is a wrong value too.')} {_wrong_content(left, loose)}"
        return Explanation(Cause.WRONG_VALUE, message.strip(), example)
    return Explanation(Cause.WRONG_TYPE, message.strip(), example, _type_name(found.actual))


def _left_after_converting(found: Difference, equality: Equality) -> Difference | None:
    """What differs in spite of the usual conversions. It is the type, if none of them applies."""
    expected, actual = found.expected, found.actual
    loose = equality.by_value()._replace(ignore_order=equality.ignore_order and not found.path)
    kinds = {type(expected), type(actual)}
    if kinds & _SETS and kinds <= {*_SETS, list, tuple}:
        if type(expected) in _SETS:
            actual = {identity(each): each for each in actual}.values()
        left = difference([*expected], [*actual], loose._replace(ignore_order=True))
        return left and left._replace(path=found.path)
    if kinds == {Table} and expected.is_series != actual.is_series:
        actual = _reshaped(actual, expected)
    left = difference(expected, _converted(expected, actual), loose)
    return left and left._replace(path=(*found.path, *left.path))


def _converted(expected: Any, actual: Any) -> Any:
    """With each numeral, number or truth value in the form of the one that is expected there."""
    kinds = type(expected), type(actual)
    if {*kinds} <= {list, tuple}:
        return kinds[1]([*map(_converted, expected, actual), *actual[len(expected) :]])
    if kinds == (dict, dict):
        return {key: _converted(expected.get(key), each) for key, each in actual.items()}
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


def _conversion_advice(expected: Any, actual: Any) -> str:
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


def _wrong_content(found: Difference, equality: Equality) -> str:
    """It is "" if there is no more to say than an example shows."""
    where = place("answer", found.path)
    if are_arrays(found):
        return wrong_array(found, where, equality)
    return wrong_table(found, where, equality) if found.table else _wrong_value(found, where)


def _wrong_value(found: Difference, where: str) -> str:
    kinds = {type(found.expected), type(found.actual)}
    if kinds <= {Record, Named} and found.expected.fields != found.actual.fields:
        ours, theirs = (one_line(", ".join(each.fields))[:_VALUE_LENGTH] for each in found[1:3])
        message = _("`{place}` has the fields ({actual}), but it must have ({expected}).")
        return message.format(place=where, actual=theirs, expected=ours)
    if kinds == {OrderedDict} and not difference(dict(found.expected), dict(found.actual)):
        return _("The keys of `{place}` are right, but in another order.").format(place=where)
    wanted, count = _length(found.expected), _length(found.actual)
    if wanted is not None and count is not None and wanted != count:
        message = ngettext(
            "{place} has {count} item, but it must have {wanted}.",
            "{place} has {count} items, but it must have {wanted}.",
            count,
        )
        return message.format(place=f"`{where}`", count=count, wanted=wanted)
    message = _("{place} is {actual}, but it must be {expected}.")
    return _with_sides(message, where, found) if found.path else ""


def _with_sides(message: str, where: str, found: Difference) -> str:
    wanted, got = show(found.expected, _VALUE_LENGTH), show(found.actual, _VALUE_LENGTH)
    return message.format(place=f"`{where}`", actual=got, expected=wanted)


def _length(value: Any) -> int | None:
    if isinstance(value, Array):
        return value.shape[0] if value.shape else None
    return len(value) if isinstance(value, list | tuple | deque) else None


def _wrong_type(found: Difference, where: str) -> str:
    types = {"actual": _type_name(found.actual), "expected": _type_name(found.expected)}
    if types["actual"] == types["expected"] and type(found.expected) in (Record, Named, Member):
        wanted = {
            Record: _("The class {name} must be a dataclass: does it lack `@dataclass`?"),
            Named: _("The class {name} must be a named tuple."),
            Member: _("The class {name} must be an enum."),
        }
        return wanted[type(found.expected)].format(name=types["expected"])
    if found.path:
        message = _("{place} has the type {actual}, but it must be {expected}.")
    else:
        message = _("The answer has the type {actual}, but it must be {expected}.")
    if found.actual is None and not found.path:
        message += " " + _("Does every path through the function end in `return`?")
    elif found.expected is None and not found.path:
        message += " " + _("Here nothing is to be returned.")
    elif types["actual"] == types["expected"]:
        message += " " + _("Yours is another class of the same name.")
    return message.format(place=where, **types)


def _is_wrong_type(exercise: Exercise, case: Case, found: Difference) -> bool:
    """None for an index is a wrong value, not a wrong type, where both can be right."""
    if are_alike_types(found.expected, found.actual, case.comparison.equality):
        return False
    if found.path or None not in (found.actual, found.expected):
        return True
    alike = (each for each in exercise.cases if each.steps.function == case.steps.function)
    return not case.steps.function or all(type(c.answer) is not type(found.actual) for c in alike)


def _unsendable(value: Any) -> str | None:
    reasons = {
        TOO_LARGE: _("The answer is far larger than the expected one."),
        TOO_DEEP: _("The answer is nested too deeply."),
        CYCLIC: _("The answer contains itself."),
    }
    return reasons.get(value.what) if type(value) is Foreign else None


def _type_name(value: Any) -> str:
    if isinstance(value, Foreign):
        return value.what
    if isinstance(value, Member) and value.type_name == "pd":  # pd.NA or pd.NaT
        return one_line(show(value, _VALUE_LENGTH))
    if isinstance(value, Array | Scalar | Standard | Table | Record | Named | Member):
        return one_line(value.type_name)
    if isinstance(value, Drained):
        return "iterator"
    return "None" if value is None else type(value).__name__


def wrong_comparison(
    case: Case, compared: ComparisonRecord, is_claim: bool, example: Example
) -> Explanation:
    """For a comparison in a step that did not come out as it must. The example gets its sides."""
    operator, answer_is_right = compared.site
    left, right = (_shown(text, _VALUE_LENGTH) for text in compared.texts)
    answer, other = compared.texts[::-1] if answer_is_right else compared.texts
    precedent = case.precedents.get(compared.number)
    must_hold = not precedent or True in precedent.results
    if operator == ("==" if must_hold else "!="):
        expected = _shown(other, ANSWER_LENGTH)
    else:
        expected = f"{left} {operator} …" if answer_is_right else f"… {operator} {right}"
        expected = expected if must_hold else f"not ({expected})"
    sides = zip(compared.kinds, precedent.standard_sides, strict=True) if precedent else ()
    if is_claim and (UNIVERSAL, False) in sides:
        message = _(
            "In `{comparison}`, the code's own object claims to equal anything, even `object()`. "
            "Its `__eq__` must not give True for a value of another kind."
        )
    elif is_claim:
        message = _(
            "In `{comparison}`, the code's own object decides the result. Give a plain value, such "
            "as a number, a string or a list."
        )
    elif must_hold:
        message = _("An assertion fails, because `{comparison}` is false.")
    else:
        message = _("An assertion fails, because `{comparison}` is true.")
    message = message.format(comparison=f"{left} {operator} {right}")
    if not is_claim and must_hold and operator == "==":
        message = f"{message} {subtle_difference(_value(other), _value(answer))}".strip()
    example = replace(example, expected=expected, actual=_shown(answer, ANSWER_LENGTH))
    return Explanation(Cause.WRONG_VALUE, message, example)


def _shown(text: str, length: int) -> str:
    length = min(length, TEXT_LENGTH)
    return one_line(text if len(text) <= length else text[: length - 1] + "…")


def _value(text: str) -> object:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError, OverflowError):
        return Foreign(text)


def unwanted_change(case: Case, after: Any, example: Example) -> Explanation:
    """For an argument that must stay as it was. The example shows it before and after the call."""
    before = untouched_inputs(case)
    advice = _("The caller still needs its data: work on a copy, or build new values.")
    if type(after) is not tuple or len(after) != len(before):
        message = _("The function changed its arguments.")
        example = replace(example, expected=show(before), actual=show(after, ANSWER_LENGTH))
        return Explanation(Cause.CHANGED_INPUT, f"{message} {advice}", example)
    index = next(i for i, value in enumerate(before) if difference(value, after[i], UNCHANGED))
    name = case.steps.inputs[index]
    change = _narrowest_change(before[index], after[index])
    path, old, new, unequal, _table = change
    where = place(name, path)
    if unequal:
        where = element_place(where, unequal.place)
        old, new = shortest(unequal.expected, old.dtype), shortest(unequal.actual, new.dtype)
    message = _("The function changed its arguments: {place} was {old}, is now {new}.").format(
        place=where, old=show(old, _VALUE_LENGTH), new=show(new, _VALUE_LENGTH)
    )
    if change.table:
        in_table = wrong_table(change, where, UNCHANGED)
        message = f"{_('The function changed its arguments.')} {in_table}"
    example = _with_argument(example, name, before[index], after[index])
    return Explanation(Cause.CHANGED_INPUT, f"{message} {advice}", example)


def wrong_change(
    case: Case, observation: Observation, found: Difference, example: Example
) -> Explanation:
    """For an argument that must be left as the reference leaves it."""
    wanted, got = inputs_after(case, case.expected), inputs_after(case, observation)
    if not found.path:
        example = replace(example, expected=show(wanted), actual=show(got, ANSWER_LENGTH))
        return Explanation(Cause.WRONG_VALUE, _("The function changed its arguments."), example)
    index = found.path[0]
    name = case.steps.inputs[index]
    where = place(name, found.path[1:])
    if not difference(case.values[index], got[index]):
        message = _(
            "`{name}` is the same as before the call, but it must be changed in place. "
            "Giving its name a new value does not change it for the caller."
        ).format(name=name)
    elif are_arrays(found) or found.table:
        describe = wrong_table if found.table else wrong_array
        message = describe(found, where, case.comparison.equality._replace(ignore_order=False))
    else:
        message = _("After the call, {place} is {actual}, but it must be {expected}.")
        message = _with_sides(message, where, found)
    example = _with_argument(example, name, wanted[index], got[index])
    return Explanation(Cause.WRONG_VALUE, message, example)


def _with_argument(example: Example, name: str, wanted: Any, got: Any) -> Example:
    expected = show(wanted)
    actual = show(got, max(ANSWER_LENGTH, 2 * len(expected)))
    return replace(example, expected=f"{name} = {expected}", actual=f"{name} = {actual}")


def _narrowest_change(old: Any, new: Any) -> Difference:
    """The smallest part that holds the whole change, so that a sort shows as a reordered list."""
    if type(old) in (Array, Table) and (found := difference(old, new, UNCHANGED)):
        return found
    keys: Any = ()
    if type(old) is type(new) and type(old) in (list, tuple) and len(old) == len(new):
        keys = range(len(old))
    elif type(old) is type(new) is dict and old.keys() == new.keys():
        keys = old
    changed = [key for key in keys if difference(old[key], new[key], UNCHANGED)]
    if len(changed) == 1 or (changed and _is_better_shown_in_part(old, new, changed)):
        inner = _narrowest_change(old[changed[0]], new[changed[0]])
        return inner._replace(path=(changed[0], *inner.path))
    return Difference((), old, new)


def _is_better_shown_in_part(old: Any, new: Any, changed: list[Any]) -> bool:
    if len(show(old, _VALUE_LENGTH)) > _VALUE_LENGTH:
        return True
    moved = any(not difference(old[key], new[changed[0]]) for key in changed)
    return type(old[changed[0]]) in (list, tuple, dict, Array, Table) and not moved


def subtle_difference(expected: Any, actual: Any) -> str:
    """For two unequal values, what sets them apart. It is "" if that is plain to see."""
    kind = dict if isinstance(expected, dict) else type(expected)
    if kind is not (dict if isinstance(actual, dict) else type(actual)):
        return ""
    if kind is Scalar:
        return subtle_difference(expected.value, actual.value)
    if kind is float and _differ_by_rounding(expected, actual):
        return _(
            "The numbers differ only in their last digits, by {gap:.1e}. Floats are rounded"
            " at each step, so the order of operations matters."
        ).format(gap=abs(expected - actual))
    if kind is str and _looks(expected) == _looks(actual):
        return _between_texts(expected, actual)
    if kind in (dict, set, frozenset):
        extra = {_looks(key): key for key in actual if key not in expected}
        for key in expected:
            if key not in actual and _looks(key) in extra:
                return subtle_difference(key, extra[_looks(key)])
    if kind in (tuple, Named) and len(expected) == len(actual):
        pairs = (pair for pair in zip(expected, actual, strict=True) if pair[0] != pair[1])
        return next((subtle_difference(*pair) for pair in pairs), "")
    return ""


def _differ_by_rounding(expected: float, actual: float) -> bool:
    """Zero has no digits of its own, so only there is the gap taken absolutely."""
    return math.isclose(expected, actual, abs_tol=0 if expected and actual else 1e-12)


def _looks(value: Any) -> Any:
    """Equal for values that are easy to take for each other."""
    if isinstance(value, tuple | frozenset):
        return (frozenset if type(value) is frozenset else tuple)(map(_looks, value))
    if type(value) is float:
        return float(f"{value:.9g}")
    if type(value) is not str:
        return value
    plain = unicodedata.normalize("NFKD", value).translate(_TWINS)
    return "".join(filter(_has_ink, plain))


def _has_ink(character: str) -> bool:
    is_selector = "\ufe00" <= character <= "\ufe0f"
    return character.isprintable() and character != " " and not is_selector


def _between_texts(expected: str, actual: str) -> str:
    index = next(i for i, (a, b) in enumerate(zip_longest(expected, actual)) if a != b)
    if about_lines := _line_breaks(expected, actual, index):
        return about_lines
    if expected[index : index + 1] == " " and any(map(_has_ink, actual[index : index + 1])):
        message = _("Line {line} of your text lacks a space before {word}.")
        word = show(actual[index:].split(maxsplit=1)[0], 40)
        return message.format(line=actual.count("\n", 0, index) + 1, word=word)
    message = _(
        "The texts look alike, but at index {index} yours has {actual}, where "
        "{expected} is expected."
    ).format(index=index, actual=_named(actual, index), expected=_named(expected, index))
    if unicodedata.normalize("NFC", expected) == unicodedata.normalize("NFC", actual):
        message += " " + _("They are one text in different Unicode normalisation forms.")
    return message


def _line_breaks(expected: str, actual: str, index: int) -> str:
    """For texts that first differ in a gap between words, if it has another number of breaks."""
    before = expected[:index].rstrip()
    gaps = (text[len(before) :] for text in (expected, actual))
    wanted, got = (gap[: len(gap) - len(gap.lstrip())].count("\n") for gap in gaps)
    if wanted == got:
        return ""
    if min(wanted, got) or not before:
        extra = _("Line {line} of your text is an extra blank line.")
        missing = _("Line {line} of your text must be a blank line.")
    else:
        extra = _("Line {line} of your text ends in a line break that must not be there.")
        missing = _("Line {line} of your text lacks a line break after {word}.")
    line = before.count("\n") + min(wanted, got) + 1
    word = show("".join(before.rsplit(maxsplit=1)[-1:]), 40)
    return (extra if got > wanted else missing).format(line=line, word=word)


def _named(text: str, index: int) -> str:
    if index == len(text):
        return _("the end of the text")
    character = text[index]
    name = unicodedata.name(character, "")
    blanks = {
        " ": _("an ordinary space"),
        "\t": _("a tab"),
        "\n": _("a line break"),
        "\r": _("a carriage return"),
        "\xa0": _("a no-break space"),
    }
    if character in blanks:
        words = blanks[character]
    elif unicodedata.category(character) == "Zs":
        words = _("a typographic space")
    elif not _has_ink(character):
        words = _("an invisible character")
    elif name.startswith("CYRILLIC"):
        words = _("the Cyrillic “{letter}”")
    elif name.startswith("LATIN"):
        words = _("the Latin “{letter}”")
    else:
        words = "“{letter}”"
    code = f"U+{ord(character):04X} {name}".strip()
    return f"{words.format(letter=character)} ({code})"
