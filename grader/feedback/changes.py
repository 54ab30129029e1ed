"""Words for a case's inputs that a solution has changed, or should have."""

from typing import Any

from grader.feedback.answers import ANSWER_LENGTH, VALUE_LENGTH, place
from grader.feedback.arrays import are_arrays, element_place, wrong_array
from grader.i18n import _
from grader.judge.comparator import inputs_after
from grader.judge.verdicts import untouched_inputs
from grader.model.case import Case
from grader.model.observation import Observation
from grader.values.arrays import Array
from grader.values.comparing import Difference, difference
from grader.values.printing import shortest, show


def unwanted_change(case: Case, after: Any) -> tuple[str, str, str]:
    """The message, and the changed argument before and after the call."""
    before = untouched_inputs(case)
    advice = _("The caller still needs its data: work on a copy, or build new values.")
    if type(after) is not tuple or len(after) != len(before):
        message = _("The function changed its arguments.")
        return f"{message} {advice}", show(before), show(after, ANSWER_LENGTH)
    index = next(i for i, value in enumerate(before) if difference(value, after[i]))
    name = case.steps.inputs[index]
    path, old, new, unequal = _narrowest_change(before[index], after[index])
    where = place(name, path)
    if unequal:
        where = element_place(where, unequal.place)
        old, new = shortest(unequal.expected, old.dtype), shortest(unequal.actual, new.dtype)
    message = _("The function changed its arguments: {place} was {old}, is now {new}.").format(
        place=where, old=show(old, VALUE_LENGTH), new=show(new, VALUE_LENGTH)
    )
    return f"{message} {advice}", *_assignments(name, before[index], after[index])


def wrong_change(case: Case, observation: Observation, found: Difference) -> tuple[str, str, str]:
    """The same for a check that compares the arguments afterwards."""
    wanted, got = inputs_after(case, case.expected), inputs_after(case, observation)
    if not found.path:
        return _("The function changed its arguments."), show(wanted), show(got, ANSWER_LENGTH)
    index, *path = found.path
    name = case.steps.inputs[index]
    if not difference(case.values[index], got[index]):
        message = _(
            "`{name}` is the same as before the call, but it must be changed in place. "
            "Giving its name a new value does not change it for the caller."
        ).format(name=name)
    elif are_arrays(found):
        equality = case.comparison.equality._replace(ignore_order=False)
        message = wrong_array(found, place(name, tuple(path)), equality)
    else:
        message = _("After the call, {place} is {actual}, but it must be {expected}.").format(
            place=f"`{place(name, tuple(path))}`",
            actual=show(found.actual, VALUE_LENGTH),
            expected=show(found.expected, VALUE_LENGTH),
        )
    return message, *_assignments(name, wanted[index], got[index])


def _assignments(name: str, wanted: Any, got: Any) -> tuple[str, str]:
    text = show(wanted)
    return f"{name} = {text}", f"{name} = {show(got, max(ANSWER_LENGTH, 2 * len(text)))}"


def _narrowest_change(old: Any, new: Any) -> Difference:
    """The smallest part that holds the whole change, so that a sort shows as a reordered list."""
    if type(old) is Array and (found := difference(old, new)):
        return found
    keys: Any = ()
    if type(old) is type(new) and type(old) in (list, tuple) and len(old) == len(new):
        keys = range(len(old))
    elif type(old) is type(new) is dict and old.keys() == new.keys():
        keys = old
    changed = [key for key in keys if difference(old[key], new[key])]
    if len(changed) == 1 or (changed and _is_better_shown_in_part(old, new, changed)):
        inner = _narrowest_change(old[changed[0]], new[changed[0]])
        return inner._replace(path=(changed[0], *inner.path))
    return Difference((), old, new)


def _is_better_shown_in_part(old: Any, new: Any, changed: list[Any]) -> bool:
    if len(show(old, VALUE_LENGTH)) > VALUE_LENGTH:
        return True
    moved = any(not difference(old[key], new[changed[0]]) for key in changed)
    return type(old[changed[0]]) in (list, tuple, dict, Array) and not moved
