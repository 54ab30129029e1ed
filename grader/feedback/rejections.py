"""Says why nothing counts: a file that does not load, a starter, or a student's own call."""

import difflib
import re
import unicodedata
from dataclasses import replace

from grader.escaping import one_line, visible
from grader.feedback.errors import cell_notes, explain_error, failure_message, version_note
from grader.i18n import _, localised
from grader.model.exercise import Assignment, Exercise
from grader.model.observation import TIMEOUTS, Ending, Observation, Outcome
from grader.report import CheckResult, Problem, not_attempted_remark, quoted_line
from grader.submission.layout import FILE_MARKER, file_at, files_of, is_sliced, locate
from grader.submission.source import problem_at, unreadable_file


def rejection(exercise: Exercise, source: str, loading: Observation) -> Problem:
    """The reason why a file is rejected. In a notebook, a vital cell's failure comes first."""
    vital = next((each for each in loading.cell_faults if each.is_vital), None)
    problem = _problem(exercise, source, vital.outcome if vital else loading.last)
    others = replace(loading, cell_faults=tuple(f for f in loading.cell_faults if f is not vital))
    notes = cell_notes(exercise, source, others)
    if FILE_MARKER.search(source) and not files_of(source):
        note = _(
            "This was read as one file. To hand in several, put a `# [grader file] NAME.py` line "
            "above each of them, and nothing above the first."
        )
        notes.append(note)
    return replace(problem, message="\n".join([problem.message, *notes]))


def not_loaded(assignment: Assignment) -> tuple[CheckResult, ...]:
    """The checks of a file that was rejected."""
    message = _("Not run: the file could not be loaded.")
    return tuple(
        CheckResult(check.id, localised(check.title), "not_run", 0, check.points, message)
        for check in assignment.checks
    )


def not_attempted(checks: tuple[CheckResult, ...]) -> tuple[CheckResult, ...]:
    """The checks of a starter. Its failures stay, since the task may be to mend them."""

    def voided(check: CheckResult) -> CheckResult:
        verdict, message = check.verdict, not_attempted_remark()
        if verdict in ("passed", "not_run"):
            verdict = "not_run"
        else:
            message += f"\n{check.message}"
        return replace(
            check, verdict=verdict, score=0, message=message, cases_passed=None, case_count=None
        )

    return tuple(map(voided, checks))


def task_not_loaded(
    task_id: str, problem: Problem, checks: tuple[CheckResult, ...]
) -> tuple[CheckResult, ...]:
    """The first check gives the cause, for those who read only checks. The rest point to it."""
    summary = _("Not run: the task {id} could not be loaded.").format(id=task_id)
    line = problem.line
    place = quoted_line(line, problem.cell, problem.file, problem.code) if line else ""
    first, *rest = checks
    return (
        replace(first, message="\n".join(filter(None, [summary, place, problem.message]))),
        *(replace(check, message=summary, same_as=first.id) for check in rest),
    )


def too_long_steps(most_characters: int) -> Problem:
    """The refusal of a student's own call or input, for its size."""
    message = _("The input is longer than {count} characters.")
    return Problem("steps", message.format(count=most_characters))


def unreadable_steps(error: Exception) -> Problem:
    """The refusal of a student's own call that does not compile."""
    cause = one_line(str(getattr(error, "msg", error)))
    return Problem("steps", _("Python cannot read your call: {cause}").format(cause=cause))


def _problem(exercise: Exercise, source: str, outcome: Outcome) -> Problem:
    ending, line = outcome.ending, outcome.line
    kind = "timeout" if ending in TIMEOUTS else ending.value
    file = file_at(source, line or 0)
    if ending is Ending.AMBIGUOUS:
        return Problem(kind, visible(_ambiguous(source, outcome)))
    if ending is Ending.SYNTAX and line and not file.is_readable:
        return unreadable_file(source, line)
    if ending is Ending.SYNTAX:
        text = _with_own_numbers(outcome.text, source) if file.path else outcome.text
        message = _syntax_error(text, "".join(source.split("\n")[(line or 1) - 1 :][:1]))
    elif ending is Ending.TOO_DEEP:
        message = _("The code is nested too deeply. Split it into simpler parts.")
    elif ending is Ending.MISSING:
        message, line = _missing_function(exercise, source, outcome.text.split())
    elif ending in (Ending.IMPORT, Ending.FORBIDDEN):
        message = failure_message(exercise, outcome)
    else:
        advice = _(
            "This happened while the file was being loaded, before any check. The grader calls "
            'your function itself: put trial code under `if __name__ == "__main__":`.'
        )
        is_slow = ending in TIMEOUTS
        cause = _("The code takes too long.") if is_slow else failure_message(exercise, outcome)
        # An import only leads to the file whose own statement was running.
        lines = tuple(each for each in outcome.lines if file_at(source, each) == file)
        is_needed = is_sliced(file.text, exercise.environment) or _in_definition(source, lines)
        message = cause if is_needed else f"{cause}\n{advice}"
    return problem_at(kind, visible(message), source, line)


def _ambiguous(source: str, outcome: Outcome) -> str:
    files = ", ".join(file_at(source, line).path for line in outcome.lines)
    if outcome.text:
        message = _("Several files define {name}: {files}. Hand in only the one to be graded.")
    else:
        message = _("Several files could be the program: {files}. Hand in only the right one.")
    return message.format(name=outcome.text, files=files)


def _with_own_numbers(error: str, source: str) -> str:
    """Python's own words may name a line, which it counts in the text of all the files."""
    return re.sub(r"(?<=\bline )\d{1,7}\b", lambda n: str(locate(source, int(n[0])).line), error)


def _in_definition(source: str, lines: tuple[int, ...]) -> bool:
    """Whether loading stopped in a statement that a main guard is no place for."""
    above = "\n".join(source.split("\n")[: lines[0]]) if lines else ""
    openers = re.findall(r"^(@|\w+)", above, re.MULTILINE)
    return bool(openers) and openers[-1] in ("@", "class", "def", "from", "import")


def _typographic() -> list[tuple[str, str, str]]:
    """Characters that word processors and chats put in code, their names and replacements."""
    signs = {"≤": "<=", "≥": ">=", "≠": "!=", "×": "*", "÷": "/", "…": "...", "→": "->"}
    return [
        ("“”„‟«»″", _("a curly quote"), '"'),
        ("‘’‚‛′´", _("a curly quote"), "'"),
        ("‐‑‒–—―−", _("a long dash"), "-"),
        ("\xa0\u2007\u202f", _("a no-break space"), _("an ordinary space")),
        ("\u2002\u2003\u2009\u200a\u3000", _("a typographic space"), _("an ordinary space")),
        ("\xad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff", _("an invisible character"), ""),
        *((sign, _("a typographic sign"), plain) for sign, plain in signs.items()),
    ]


def _syntax_error(text: str, faulty_line: str) -> str:
    advice = f"{explain_error(text)} {version_note(text, faulty_line)}".strip()
    message = f"{_('Python cannot read this code.')} {advice}".strip() + f"\n{text}"
    if blamed := re.search(r"U\+([0-9A-F]{4})\b", text):
        suspects = chr(int(blamed[1], 16))
    elif "unterminated" in text:  # opened with a plain quote and closed with a curly one
        unpaired = re.sub("«[^«»]*»|“[^“”]*”|‘[^‘’]*’", "", faulty_line[:1000])
        suspects = "".join(re.findall("[“”‘’»]", unpaired))[-1:]
    else:
        return message
    for characters, name, plain in _typographic():
        if suspects and suspects in characters:
            advice = (
                _("The line has {name} ({character}). Replace it with {plain}")
                if plain
                else _("The line has {name} ({character}). Delete it, or type the line again.")
            )
            character = f"{suspects if suspects.isprintable() else ''} U+{ord(suspects):04X}"
            return f"{advice.format(name=name, character=character.strip(), plain=plain)}\n{text}"
    return message


def _missing_function(exercise: Exercise, source: str, names: list[str]) -> tuple[str, int | None]:
    wanted, required = exercise.function, exercise.environment.names
    if files_of(source):
        message = _("None of the files defines {names}.")
    elif exercise.environment.functions == required == (wanted,):
        message = _("The file does not define the function {name}.")
    else:
        message = _("The file defines none of these: {names}.")
    message = message.format(name=wanted, names=", ".join(required))
    if line := _line_defining(wanted, source):
        if (path := file_at(source, line).path) in dict(exercise.environment.course_modules):
            advice = _("The course's {file} replaces yours. Move your code to a file of your own.")
            return advice.format(file=path), line
        advice = _(
            "Its `def` must be at the top level of the file, not inside a class, a function or "
            "an `if`, and the name must not be given to anything else."
        )
        return f"{message} {advice}", line
    # A file that runs in parts has not defined a misnamed function. A name that is only close
    # to the wanted one may be another task's there.
    written = re.findall(r"^def +(\w+)", source, re.MULTILINE)
    names += [n for n in written if _plain(n) == _plain(wanted) or _look_alikes(n, wanted)]
    for name in names:
        if letters := _look_alikes(name, wanted):
            advice = _("{name} only looks the same: it has {letters}. Type the name again.")
            advice = advice.format(name=name, letters=letters)
            return f"{message} {advice}", _line_defining(name, source)
    folded = {_plain(name): name for name in names}
    for close in difflib.get_close_matches(_plain(wanted), folded, 1, 0.8):
        advice = _("It has {name}: rename that.").format(name=folded[close])
        return f"{message} {advice}", _line_defining(folded[close], source)
    signature = f"def {wanted}({', '.join(exercise.parameters)}):"
    signature = signature if exercise.parameters else f"\n{exercise.declaration}"
    return f"{message}\n{_('Begin with: {signature}').format(signature=signature)}", None


def _plain(name: str) -> str:
    return name.casefold().replace("_", "")


def _look_alikes(name: str, wanted: str) -> str:
    """The foreign letters in a name, if they are all that sets it apart from the wanted one."""
    if len(name) != len(wanted):
        return ""
    swapped = {ours: theirs for ours, theirs in zip(name, wanted, strict=True) if ours != theirs}
    if any(map(str.isascii, swapped)) or not any(map(str.isascii, name)):
        return ""
    described = []
    for letter, latin in swapped.items():
        cyrillic = unicodedata.name(letter, "").startswith("CYRILLIC")
        text = (
            _("the Cyrillic letter “{letter}” ({code}) in place of the Latin “{latin}”")
            if cyrillic
            else _("the letter “{letter}” ({code}) in place of “{latin}”")
        )
        described.append(text.format(letter=letter, code=f"U+{ord(letter):04X}", latin=latin))
    return ", ".join(described)


def _line_defining(name: str, source: str) -> int | None:
    found = re.search(rf"^[ \t]*(?:def|class)[ \t]+{re.escape(name)}\b", source, re.MULTILINE)
    return source.count("\n", 0, found.start()) + 1 if found else None
