"""Words for a comparison in a step that did not come out as it must."""

from grader.feedback.answers import ANSWER_LENGTH, VALUE_LENGTH
from grader.feedback.likeness import subtle_difference
from grader.i18n import _
from grader.judge.comparisons import Compared
from grader.model.case import Case
from grader.values.printing import show


def wrong_comparison(case: Case, compared: Compared, is_claim: bool) -> tuple[str, str, str]:
    """The message, what was expected, and the solution's side."""
    operator, answer_is_right = compared.site
    left, right = (show(side, VALUE_LENGTH) for side in compared.sides)
    answer, other = compared.sides[::-1] if answer_is_right else compared.sides
    precedent = case.precedents.get(compared.number)
    must_hold = not precedent or True in precedent.results
    if operator == ("==" if must_hold else "!="):
        expected = show(other, ANSWER_LENGTH)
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
        message = f"{message} {subtle_difference(other, answer)}".strip()
    return message, expected, show(answer, ANSWER_LENGTH)
