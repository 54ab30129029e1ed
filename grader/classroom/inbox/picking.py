"""Finds the solution among a student's files, and never chooses in silence.

The files that define the required names make a shortlist, each with the modules that it imports.
If there are several, all are graded, and their reports tell versions of one piece of work from
attempts that really differ.
"""

import re
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from grader.classroom.inbox.download import DownloadEntry, UnreadableZip, with_zips_opened
from grader.classroom.inbox.own_modules import OwnModules
from grader.classroom.inbox.roster import SolutionMarks
from grader.course.starter import starter
from grader.escaping import one_line
from grader.i18n import _
from grader.model.homework import Assignment, names_of
from grader.report import Example, Problem, Report, exercise_reports
from grader.submission.source import read_source

_MOST_NAMED = 10
_MOST_VERSIONS = 10  # more are ambiguous without being graded
_MAY_HOLD_CODE = (".py", ".pyw", ".ipynb", ".rar", ".7z", ".tar", ".gz", ".tgz")
_TESTS = re.compile(r"(^|_)(tests?|conftest|__init__)[_.]", re.IGNORECASE)
_CHECKPOINT = re.compile(r"-checkpoint\.(ipynb|py)$")  # sent without its folder
_DOCUMENT = re.compile(rb'\{(\\rtf|\s*"(cells|metadata|nbformat)"\s*:)')  # RTF, or a notebook


class Pick(NamedTuple):
    """The file to grade, or why there is none."""

    chosen: DownloadEntry | Problem
    note: str = ""


class Shortlist(NamedTuple):
    """What can be said of a student's files before any is graded."""

    pick: Pick  # it stands unless one of the versions proves to hold all the work
    versions: Sequence[DownloadEntry] = ()
    files: Sequence[DownloadEntry] = ()  # the versions, and all the others
    split: Sequence[DownloadEntry] = ()  # those that share out the required names, joined


def shortlist(files: list[DownloadEntry], wanted: SolutionMarks) -> Shortlist:
    """Sorts out one student's files. Zips are opened if no other file may be the solution."""
    files = [entry.opened() for entry in files]
    solutions = _solutions(files, wanted)
    if not solutions and any(entry.suffix == ".zip" for entry in files):
        try:
            files = with_zips_opened(files)
        except UnreadableZip as error:
            return Shortlist(Pick(Problem("no_file", str(error))))
        solutions = _solutions(files, wanted)
    if not solutions:
        return Shortlist(_without_solution(files, wanted))
    if damaged := _damaged_notebooks(files):  # the rest of the work may be there
        pick = _take(damaged[0], files)
    elif len(solutions) > 1:
        pick = _ambiguous(solutions, wanted)
    else:
        return Shortlist(_take(solutions[0], files), files=files)
    versions = solutions if len(solutions) <= _MOST_VERSIONS else []
    return Shortlist(pick, versions, files, _split_work(versions, files, wanted))


def _code(files: Sequence[DownloadEntry]) -> list[DownloadEntry]:
    code = [entry for entry in files if entry.is_code]
    return [entry for entry in code if not _CHECKPOINT.search(entry.parts[-1])] or code


def _damaged_notebooks(files: Sequence[DownloadEntry]) -> list[DownloadEntry]:
    return [entry for entry in _code(files) if isinstance(entry.notebook, Problem)]


def _solutions(files: list[DownloadEntry], wanted: SolutionMarks) -> list[DownloadEntry]:
    """The hand-ins that may be the solution, with exact copies counted once."""
    found, modules = [], OwnModules(_code(files))
    for entry in _code(files):  # reading each now also finds a damaged archive before any grading
        source = entry.source()
        if _defined(source, wanted.names) if wanted.names else source.strip():
            found.append(entry)
    found = found or [each for each in _code(files) if _renames(each, wanted.names, modules)]
    found = [each for each in found if each.own_name not in wanted.course_files] or found
    if wanted.names:
        outermost = set(modules.outermost([each for each in found if not _is_test(each)]))
        found = [each for each in found if each in outermost or _is_test(each)]
    else:
        found = _programs(found, wanted.exercise, modules)
    distinct: dict[int, DownloadEntry] = {}
    for hand_in in (each for entry in found for each in modules.hand_ins(entry)):
        distinct.setdefault(hash(hand_in.source().replace(b"\r\n", b"\n")), hand_in)
        if len(distinct) > _MOST_VERSIONS:
            break
    return list(distinct.values())


def _split_work(
    versions: list[DownloadEntry], files: list[DownloadEntry], wanted: SolutionMarks
) -> list[DownloadEntry]:
    """Files that each define other names are one piece of work, with any module that joins them."""
    defined = {each.alone: _defined(each.source(), wanted.names) for each in versions}
    parts = [each for each, names in defined.items() if len(names) < len(wanted.names)]
    names = [name for each in parts for name in defined[each]]
    if len(parts) < 2 or len(names) > len(set(names)):
        return []
    modules = OwnModules(_code(files))
    others = (each for each in _code(files) if each.suffix == ".py" and not _is_test(each))
    joining = [each for each in others if set(parts) <= set(modules.used_by(each))]
    return list(islice(modules.hand_ins(*joining, *parts), _MOST_VERSIONS))


def _renames(entry: DownloadEntry, names: tuple[str, ...], modules: OwnModules) -> bool:
    """Whether it may import something of the student's under a required name."""
    aliases = re.findall(rb"\bas\s+(\w+)", entry.source())
    return any(name.encode() in aliases for name in names) and len(modules.used_by(entry)) > 1


def _is_test(entry: DownloadEntry) -> bool:
    return bool(_TESTS.search(entry.parts[-1]))


def _defined(source: bytes, names: tuple[str, ...]) -> list[str]:
    definition = r"(?m)\b(def|class)\s+{0}\b|^{0}\s*(:.*)?="
    return [name for name in names if re.search(definition.format(name).encode(), source)]


def _programs(
    files: list[DownloadEntry], exercise: str, modules: OwnModules
) -> list[DownloadEntry]:
    """Any file is a program, so only names and imports can tell.

    `main.py` cannot: editors make one unasked.
    """
    files = [entry for entry in files if not _is_test(entry)] or files
    pattern = re.compile(rf"(?<![^\W_]){re.escape(exercise)}(?![^\W_])", re.IGNORECASE)
    outermost = modules.outermost(files)
    if not (named := [entry for entry in files if pattern.search(entry.parts[-1])]):
        return outermost
    using = [each for each in outermost if not set(named).isdisjoint(modules.used_by(each))]
    return list(dict.fromkeys(named + using))


def _take(chosen: DownloadEntry, files: Sequence[DownloadEntry]) -> Pick:
    used = chosen.joined.files if chosen.joined else (chosen,)
    name = _names(used)
    if isinstance(chosen.notebook, Problem):
        return Pick(chosen.notebook, _("The notebook is {file}.").format(file=name))
    if _DOCUMENT.match(chosen.source()):
        message = _(
            "{file} is a notebook or a formatted document under a .py name. "
            "Save the code as plain text."
        )
        return Pick(Problem("no_file", message.format(file=name)))
    if not (others := [entry for entry in files if entry not in used]):
        return Pick(chosen)
    note = _("The solution is {file}. Other files: {others}.")
    return Pick(chosen, note.format(file=name, others=_names(others)))


def _without_solution(files: list[DownloadEntry], wanted: SolutionMarks) -> Pick:
    """Grading the only suspect tells the student what is wrong with it."""
    python = [entry for entry in files if entry.is_code]
    for entry in python:
        if isinstance(entry.notebook or read_source(entry.source()), Problem):
            return _take(entry, files)
    if python and sum(entry.suffix in _MAY_HOLD_CODE for entry in files) == 1:
        return _take(python[0], files)
    if python and wanted.names:
        message = _("None of these files defines {name}: {files}.")
    elif files:
        message = _("There is no ordinary, readable .py or .ipynb file among: {files}.")
    else:
        message = _("No file was submitted.")
    cause = message.format(name=", ".join(wanted.names), files=_names(files))
    return Pick(Problem("no_file", cause))


def _ambiguous(solutions: list[DownloadEntry], wanted: SolutionMarks) -> Pick:
    if wanted.names:
        message = _("Several different files define {name}, so none was graded: {files}.")
    else:
        message = _("Several different files may be the program, so none was graded: {files}.")
    cause = message.format(name=", ".join(wanted.names), files=_names(solutions))
    return Pick(Problem("ambiguous_file", cause))


def _names(entries: Sequence[DownloadEntry]) -> str:
    shared = len({entry.parts[0] for entry in entries}) == 1  # the student's own folder
    names = ["/".join(entry.parts[shared:] or entry.parts) for entry in entries[:_MOST_NAMED]]
    return one_line(", ".join(names + ["…"] * (len(entries) > _MOST_NAMED)))


class VersionChooser:
    """Takes the version that does, in each task, just what any other that has begun it does."""

    def __init__(self, assignment: Assignment) -> None:
        self._tasks = [each.environment.names for each in assignment.exercises]
        self._names = tuple(names_of(assignment))
        untouched = starter(assignment)
        idle = re.sub("raise NotImplementedError.*", "pass", untouched)
        # A task is not begun while it does what it does in one of these.
        self._blanks = [
            DownloadEntry.in_memory(("starter.py",), text.encode()) for text in (untouched, idle)
        ]

    def to_grade(self, listed: Shortlist) -> list[DownloadEntry]:
        """The files whose reports it takes to choose, and then to fill in the student's row."""
        if listed.versions:
            files = [*listed.versions, *listed.split, *self._blanks]
        else:
            files = [] if isinstance(listed.pick.chosen, Problem) else [listed.pick.chosen]
        return files + [each.alone for each in files]

    def choose(self, listed: Shortlist, report_of: Callable[[DownloadEntry], Report]) -> Pick:
        """Work that is split over files is taken only if no one version holds it all."""

        def better(each: DownloadEntry) -> DownloadEntry:
            """A faulty module that the solution can do without costs nothing."""
            return max(each, each.alone, key=lambda way: report_of(way).score)

        if not listed.versions:
            if isinstance(only := listed.pick.chosen, Problem) or not only.joined:
                return listed.pick
            return _take(better(only), listed.files)
        versions = [*map(better, listed.versions)]
        for rivals in (versions, [*versions, *listed.split]):
            if best := self._best(rivals, listed.files, report_of):
                return _take(best, listed.files)
        return listed.pick

    def _best(
        self,
        versions: Sequence[DownloadEntry],
        files: Sequence[DownloadEntry],
        report_of: Callable[[DownloadEntry], Report],
    ) -> DownloadEntry | None:
        """Complete versions come before all others, and a notebook before its exported script.

        None is taken if another would earn more.
        """
        blank = {task for each in self._blanks for task in self._work(each, report_of(each))}
        reports = {each: report_of(each) for each in versions}
        work = {each: self._work(each, report) - blank for each, report in reports.items()}
        rivals = [
            each
            for each in work
            if len(work[each]) == len(self._tasks)
            and len(_defined(each.source(), self._names)) == len(self._names)
        ]
        if not rivals and not _damaged_notebooks(files):  # no version is complete
            rivals = [*work]
        everything = set().union(*(work[each] for each in rivals))
        best = max(report.score for report in reports.values())
        for each in sorted(rivals, key=lambda each: each.suffix != ".ipynb"):
            if work[each] == everything and reports[each].score == best:
                return each
        return None

    def _work(self, version: DownloadEntry, report: Report) -> set[object]:
        """What the file does in each task that it has, wherever in the file the code stands."""
        work: set[object] = set()
        for names, part in zip(self._tasks, exercise_reports(report), strict=True):
            rejection = part.problem and part.problem.kind
            if rejection != "missing_function":
                verdicts = (check.verdict for check in part.checks)
                examples = (_result(check.example) for check in part.checks if check.example)
                defined = _defined(version.source(), names)
                work.add((part.exercise, rejection, *defined, *verdicts, *examples))
        return work


def _result(example: Example) -> tuple[str | None, ...]:
    """A stub is one whatever its exception says, while code that prints its answer is none."""
    actual = re.sub("(?s)(?<=NotImplementedError).*", "", example.actual)
    return example.call, actual, example.printed
