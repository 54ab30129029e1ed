"""Words for a comparison in a step that did not come out as it must."""

import ast
import warnings

from grader.escaping import one_line
from grader.feedback.answers import ANSWER_LENGTH, VALUE_LENGTH
from grader.feedback.likeness import subtle_difference
from grader.i18n import _
from grader.judge.comparisons import Compared
from grader.model.case import Case
from grader.values.encoding import Foreign
from grader.values.operands import TEXT_LENGTH


def wrong_comparison(case: Case, compared: Compared, is_claim: bool) -> tuple[str, str, str]:
    """The message, what was expected, and the solution's side."""
    operator, answer_is_right = compared.site
    left, right = (_shown(text, VALUE_LENGTH) for text in compared.texts)
    answer, other = compared.texts[::-1] if answer_is_right else compared.texts
    precedent = case.precedents.get(compared.number)
    must_hold = not precedent or True in precedent.results
    if operator == ("==" if must_hold else "!="):
        expected = _shown(other, ANSWER_LENGTH)
    else:
        expected = f"{left} {operator} …" if answer_is_right else f"… {operator} {right}"
        expected = expected if must_hold else f"not ({expected})"
    if is_claim:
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
    return message, expected, _shown(answer, ANSWER_LENGTH)


def _shown(text: str, length: int) -> str:
    length = min(length, TEXT_LENGTH)
    return one_line(text if len(text) <= length else text[: length - 1] + "…")


def _value(text: str) -> object:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError, OverflowError):
        return Foreign(text)
