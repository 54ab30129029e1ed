"""From a wrong solution to a hint, by way of a repair that really passes."""

from collections.abc import Callable, Iterable

from grader.assistance import Hint
from grader.feedback.examples import line_in
from grader.grading.grade import grade, is_attempted
from grader.hints.borrowing import Borrower
from grader.hints.edit import Code, Edit, Kind, kind_of_line
from grader.hints.excerpt import Excerpt, excerpts
from grader.hints.right_solutions import RightSolutions
from grader.hints.search import Search
from grader.hints.small_edits import small_edits
from grader.hints.trials import CASE_SECONDS, Allowance, Trials
from grader.i18n import _
from grader.judge.verdicts import COSTLY, VerdictTally
from grader.model.case import Case
from grader.model.exercise import Assignment, Exercise
from grader.model.observation import Ending
from grader.sandbox.launchers import Sandbox
from grader.sandbox.session import Session

_TRIAL_MEMORY_MIB = 32  # a candidate that doubles a list fills this quickly
_TRIAL_SECONDS, _TRIAL_WALL_SECONDS = 3.0, 0.3
_GAPS = (Kind.MISSING, Kind.MISSING_RETURN, Kind.EMPTY_INPUT, Kind.FIRST_VALUE)
_MOST_COMPARED = 1500  # small edits, with each borrowed one
_WORK_OF_A_GRADE, _WORK_OF_A_STOP = 10_000, 300_000


def find_hint(
    assignment: Assignment,
    sandbox: Sandbox,
    source: str,
    right_code: Callable[[Exercise], Iterable[str]],
) -> Hint | None:
    """A hint for the first task that is attempted, fails a case, and has a small repair.

    `right_code` gives the solutions of a task that a repair may borrow from.
    """
    allowance, wrong = Allowance(), []
    tasks = [each for each in assignment.exercises if each.hints]
    parts = excerpts(source, [each.environment for each in tasks])
    for exercise, excerpt in zip(tasks, parts, strict=True):
        if excerpt.is_searchable and not allowance.is_spent:
            _passes, failed = _screen(exercise, sandbox, source, allowance)
            if failed and is_attempted(exercise, assignment, sandbox, source):
                wrong.append((exercise, excerpt, failed))
    for done, (exercise, excerpt, failed) in enumerate(wrong):
        allowance.share_among(len(wrong) - done)
        right = RightSolutions(right_code(exercise), exercise.environment.names, allowance)
        if hint := _search(exercise, sandbox, excerpt, failed, right, allowance):
            return hint
    return None


def _search(
    exercise: Exercise,
    sandbox: Sandbox,
    excerpt: Excerpt,
    failed: Case,
    right: RightSolutions,
    allowance: Allowance,
) -> Hint | None:
    environment, source = exercise.environment, excerpt.source
    limits = exercise.limits._replace(
        call_seconds=CASE_SECONDS,
        seconds_per_kib=0,
        reserve_seconds=0,
        total_seconds=_TRIAL_SECONDS,
        wall_seconds=_TRIAL_WALL_SECONDS,
    )
    if not environment.modules:
        memory = min(limits.memory_mib, _TRIAL_MEMORY_MIB)
        environment = environment._replace(limits=exercise.limits._replace(memory_mib=memory))
    with Session(sandbox, environment, source, limits=limits) as session:
        if allowance.is_spent or session.start().last.ending is not Ending.RETURNED:
            return None
        loaded = excerpt.plain_functions() if environment.names else ()
        trials = Trials(exercise, session, allowance, loaded)
        search = Search(trials, Borrower(right, source, allowance), allowance, excerpt.text)
        for candidate in search.repairs(exercise.cases, failed):
            repaired = excerpt.put_back(candidate.text)
            if _is_confirmed(exercise, sandbox, repaired, allowance):
                return _hint(source, excerpt, candidate.edits, repaired)
            if allowance.is_spent:
                break
    return None


def _is_confirmed(exercise: Exercise, sandbox: Sandbox, source: str, allowance: Allowance) -> bool:
    """Whether a real grade passes it. The screen goes first, since it refuses more cheaply."""
    if not _screen(exercise, sandbox, source, allowance)[0]:
        return False
    checks = grade(exercise, sandbox, source, staff=False).checks
    if all(check.verdict == "passed" for check in checks):
        return True
    allowance.spend(_WORK_OF_A_STOP)
    return False


def _screen(
    exercise: Exercise, sandbox: Sandbox, source: str, allowance: Allowance
) -> tuple[bool, Case | None]:
    """Whether every check passes, or else the first failing case, if a case is what fails.

    It has the cases, order and limits of any grade, but stops early and explains nothing.
    """
    card = VerdictTally(exercise)
    with Session(sandbox, exercise.environment, source) as session:
        loading = session.start()
        allowance.spend(_WORK_OF_A_GRADE, session)
        if (
            loading.last.ending is not Ending.RETURNED
            or loading.last.value
            or loading.source_faults
        ):
            return False, None
        for case, sealed in session.run_hidden(exercise.running_order):
            judgement = sealed.judged_by(card.judge)
            is_costly = judgement.verdict in COSTLY
            allowance.spend(_WORK_OF_A_STOP * is_costly, session)
            if card.record(case, judgement):
                return False, case
    return {*card.verdicts().values()} == {"passed"}, None


def _hint(source: str, excerpt: Excerpt, edits: tuple[Edit, ...], repaired: str) -> Hint:
    places, text = [], excerpt.text
    for edit in edits:
        places.append((excerpt.line_in_file(edit.line, text), _exact_kind(edit, text)))
        text = edit.apply(text)
    if len(places) > 2:  # the exact kinds of so many edits could tell more about the hidden cases
        own = source.encode().split(b"\n")
        places = [(n, Kind.MISSING if k in _GAPS else kind_of_line(own[n - 1])) for n, k in places]
    places.sort(key=lambda place: place[0])
    sentences = (_words(kind).format(line=line_in(source, line)) for line, kind in places)
    lines = tuple(dict.fromkeys(line for line, _kind in places))
    return Hint(lines, " ".join(dict.fromkeys(sentences)), repaired)


def _exact_kind(edit: Edit, text: bytes) -> Kind:
    """A borrowed edit knows only the kind of its line, but a small one may make the same change."""
    try:
        small = small_edits(Code(text), _MOST_COMPARED) if edit.is_borrowed else []
    except (SyntaxError, RecursionError):  # some edits are valid only together
        small = []
    edited = edit.apply(text)
    return next((each.kind for each in small if each.apply(text) == edited), edit.kind)


def _words(kind: Kind) -> str:
    return {
        Kind.COMPARISON: _("Look at the comparison on line {line}."),
        Kind.MISSING_RETURN: _("Think about what the function gives back after line {line}."),
        Kind.EMPTY_INPUT: _(
            "Think about how the function on line {line} treats an empty or zero argument."
        ),
        Kind.NAME: _("Check the spelling of the names on line {line}."),
        Kind.FIRST_VALUE: _("Check which variables need a value before line {line}."),
        Kind.UNUSED_RESULT: _("Think about what happens to the result of line {line}."),
        Kind.CHANGED_INPUT: _("Check whether the function on line {line} changes its arguments."),
        Kind.ORDER: _("Look at the order of the items on line {line}."),
        Kind.INDENTATION: _("Look at which block line {line} belongs to."),
        Kind.CALL: _("Look at the call on line {line}: what does it do, and what does it return?"),
        Kind.COPY: _("On line {line}, think about which names share one object."),
        Kind.OPERATOR: _("Look at the operation on line {line}."),
        Kind.CONSTANT: _("Look at the constant on line {line}."),
        Kind.OFF_BY_ONE: _("Check the bounds and indexes on line {line}."),
        Kind.CONDITION: _("Look at the condition on line {line}."),
        Kind.ARGUMENTS: _("Look at what comes first and what comes second on line {line}."),
        Kind.VARIABLE: _("Check which variables line {line} uses."),
        Kind.LOOP: _("Near line {line}, check what is repeated, and when that stops."),
        Kind.RESULT: _("Look at what line {line} returns."),
        Kind.VALUE: _("Check what kind of value each part of line {line} has."),
        Kind.STATEMENT: _("Think about what line {line} does, and when."),
        Kind.MISSING: _("Think about what is missing near line {line}."),
    }[kind]
