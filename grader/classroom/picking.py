"""Finds the solution among a student's files, and never chooses in silence.

The files are graded as one hand-in, as `grader check` does. If that gives no grade, each file that
defines a required name is graded with its modules, and their reports tell versions of one piece of
work from attempts that really differ.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from os.path import commonprefix
from typing import NamedTuple

from grader.classroom.download import DownloadEntry, JoinedFiles, UnreadableZip, with_zips_opened
from grader.classroom.roster import SolutionMarks, without_copy_number
from grader.escaping import one_line
from grader.grading.grade import stubs
from grader.i18n import _
from grader.model.exercise import Assignment, names_of
from grader.report import Example, Problem, Report, exercise_reports
from grader.submission.choosing import is_named_after
from grader.submission.layout import MOST_FILES, files_of, joined
from grader.submission.source import is_code_path, names_imported, read_source, with_imported

_MOST_NAMED = 10
_MOST_VERSIONS = 10  # more are ambiguous without being graded
_MAY_HOLD_CODE = (".py", ".pyw", ".ipynb", ".rar", ".7z", ".tar", ".gz", ".tgz")
_TESTS = re.compile(r"(^|_)(tests?|conftest|__init__)[_.]", re.IGNORECASE)
_CHECKPOINT = re.compile(r"-checkpoint\.(ipynb|py)$")  # sent without its folder
_DOCUMENT = re.compile(rb'\{(\\rtf|\s*"(cells|metadata|nbformat)"\s*:)')  # RTF, or a notebook
# No starter is written like this, so they are graded as attempts.
_STUB_BODIES = ("_ = 0; raise NotImplementedError", "_ = 0")

_Entries = Sequence[DownloadEntry]
_Reports = Callable[[DownloadEntry], Report]


class Pick(NamedTuple):
    """The file to grade, or why there is none."""

    chosen: DownloadEntry | Problem
    note: str = ""
    graded: DownloadEntry | None = None  # which of them, if all the files were handed over

    @property
    def file(self) -> DownloadEntry | None:
        """The one that is named as the solution."""
        return None if isinstance(self.chosen, Problem) else self.graded or self.chosen


class Shortlist(NamedTuple):
    """What can be said of a student's files before any is graded."""

    pick: Pick  # it stands unless one of the versions proves to hold all the work
    versions: Sequence[DownloadEntry] = ()
    files: Sequence[DownloadEntry] = ()  # the versions, and all the others
    whole: DownloadEntry | None = None  # all of them as one hand-in, which is tried first


def shortlist(files: list[DownloadEntry], wanted: SolutionMarks) -> Shortlist:
    """Sorts out one student's files. A version in a zip counts only if there is no other."""
    files = [entry.opened() for entry in files]
    solutions = _solutions(files, wanted)
    loose = {*files} if solutions else None
    damaged = _damaged_notebooks(files)  # the rest of the work may be there
    if any(entry.suffix == ".zip" for entry in files):
        try:
            files = with_zips_opened(files)
        except UnreadableZip as error:
            if not solutions:
                return Shortlist(Pick(Problem("no_file", str(error))))
        if not solutions:
            solutions, damaged = _solutions(files, wanted), _damaged_notebooks(files)
    code = StudentCode([each for each in _code(files) if not _is_damaged(each)], solutions)
    whole = None if damaged else code.whole(solutions, loose)
    if not solutions:
        return Shortlist(_without_solution(files, wanted), (), files, whole)
    if len(solutions) > _MOST_VERSIONS:
        solutions = [*{hash(each.source()): each for each in reversed(solutions)}.values()][::-1]
    versions = [*map(code.around, solutions)] if len(solutions) <= _MOST_VERSIONS else []
    if damaged:
        return Shortlist(_take(damaged[0], files), versions, files)
    if len(solutions) > 1:
        return Shortlist(_ambiguous(solutions, wanted), versions, files, whole)
    return Shortlist(_take(versions[0], files), (), files, whole)


def _code(files: Sequence[DownloadEntry]) -> list[DownloadEntry]:
    code = [entry for entry in files if entry.is_code]
    return [entry for entry in code if not _CHECKPOINT.search(entry.parts[-1])] or code


def _damaged_notebooks(files: Sequence[DownloadEntry]) -> list[DownloadEntry]:
    return [entry for entry in _code(files) if _is_damaged(entry)]


def _is_damaged(entry: DownloadEntry) -> bool:
    return isinstance(entry.notebook, Problem)


def _solutions(files: list[DownloadEntry], wanted: SolutionMarks) -> list[DownloadEntry]:
    """The files that may be the solution. Exact copies in one folder are counted once."""
    distinct: dict[object, DownloadEntry] = {}
    for entry in _code(files):  # reading each now also finds a damaged archive before any grading
        source = entry.source()
        if _defined(source, wanted.names) if wanted.names else source.strip():
            distinct.setdefault((entry.parts[:-1], hash(source.replace(b"\r\n", b"\n"))), entry)
    found = list(distinct.values())
    found = [each for each in found if each.own_name not in wanted.course_files] or found
    return found if wanted.names else _programs(found, wanted.exercise)


def _defined(source: bytes, names: tuple[str, ...]) -> list[str]:
    definition = r"(?m)\b(def|class)\s+{0}\b|^{0}\s*(:.*)?="
    return [name for name in names if re.search(definition.format(name).encode(), source)]


def _programs(files: list[DownloadEntry], exercise: str) -> list[DownloadEntry]:
    """Any file is a program, so only names can tell. `main.py` cannot: editors make one unasked."""
    files = [entry for entry in files if not _TESTS.search(entry.parts[-1])] or files
    return [entry for entry in files if is_named_after(exercise, entry.parts[-1])] or files


def _take(chosen: DownloadEntry, files: Sequence[DownloadEntry]) -> Pick:
    name = _names([chosen])
    if isinstance(chosen.notebook, Problem):
        return Pick(chosen.notebook, _("The notebook is {file}.").format(file=name))
    if _DOCUMENT.match(chosen.alone.source()):
        message = _(
            "{file} is a notebook or a formatted document under a .py name. "
            "Save the code as plain text."
        )
        return Pick(Problem("no_file", message.format(file=name)))
    return Pick(chosen, _note([chosen], chosen.files, files))


def _note(graded: _Entries, used: _Entries, files: _Entries) -> str:
    if not (others := [entry for entry in files if entry not in used]):
        return ""
    note = _("The solution is {file}. Other files: {others}.")
    return note.format(file=_names(graded), others=_names(others))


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


def _graded(listed: Shortlist, report_of: _Reports) -> list[DownloadEntry]:
    """The files that gave the required names, if the whole hand-in got a grade."""
    if not (listed.whole and listed.whole.joined):
        return []
    report, entries = report_of(listed.whole), dict(listed.whole.joined.files)
    if report.problem or _ambiguity(report):
        return []
    if len(report.graded_files) > 1 and not (report.tasks or report.score):
        return []  # they may be two drafts, which do not fit together
    return [entries[path] for path in report.graded_files]


def _is_settled(listed: Shortlist, report_of: _Reports) -> bool:
    """Whether one file of the whole hand-in was graded, and no version could earn more."""
    if not listed.whole or len(_graded(listed, report_of)) != 1:
        return False
    return not listed.versions or report_of(listed.whole).status == "passed"


def _take_whole(listed: Shortlist, graded: list[DownloadEntry]) -> Pick:
    assert listed.whole
    known = [each for each in (*listed.versions, listed.pick.chosen) if type(each) is DownloadEntry]
    used = [file for each in known if each.alone in graded for file in each.files]
    return Pick(listed.whole, _note(graded, graded + used, listed.files), graded[0])


def _unless_doubted(listed: Shortlist, report_of: _Reports) -> Pick:
    """Where the hand-in shows rivals, the only file that looks like a solution must be right."""
    chosen = listed.pick.chosen
    if listed.whole and (doubt := _ambiguity(report_of(listed.whole))):
        if isinstance(chosen, Problem):
            return Pick(doubt) if chosen.kind == "no_file" else listed.pick
        if report_of(chosen).status != "passed":
            return Pick(doubt)
    return listed.pick


def _ambiguity(report: Report) -> Problem | None:
    problems = (part.problem for part in exercise_reports(report))
    return next((each for each in problems if each and each.kind == "ambiguous"), None)


class VersionChooser:
    """Takes the version that does, in each task, just what any other that has begun it does."""

    def __init__(self, assignment: Assignment) -> None:
        self._tasks = [each.environment.names for each in assignment.exercises]
        self._names = tuple(names_of(assignment))
        # An attempt at a task is no work either, while it does what it does in one of these.
        self._blanks = [
            DownloadEntry.in_memory(("stubs.py",), stubs(assignment, body).encode())
            for body in _STUB_BODIES
        ]

    def to_grade(self, listed: Shortlist, report_of: _Reports) -> list[DownloadEntry]:
        """The files whose reports it takes to choose, once the whole hand-in has its own."""
        if _is_settled(listed, report_of):
            return []
        if listed.versions:
            return [*listed.versions, *self._blanks]
        return [] if isinstance(listed.pick.chosen, Problem) else [listed.pick.chosen]

    def choose(self, listed: Shortlist, report_of: _Reports) -> Pick:
        """Work that is split over files is taken only if no one version holds it all."""
        graded = _graded(listed, report_of)
        if graded and listed.whole and not _is_settled(listed, report_of):
            most = max((report_of(each).score for each in listed.versions), default=0)
            if most > report_of(listed.whole).score:
                graded = []  # what was passed over, such as a test, may be the real work
        if len(graded) != 1 and listed.versions and (best := self._best(listed, report_of)):
            return _take(best, listed.files)
        if graded:
            return _take_whole(listed, graded)
        return listed.pick if listed.versions else _unless_doubted(listed, report_of)

    def _best(self, listed: Shortlist, report_of: _Reports) -> DownloadEntry | None:
        """Complete versions come before all others, and a notebook before its exported script.

        None is taken if another would earn more.
        """
        blank = {task for each in self._blanks for task in self._work(each, report_of(each))}
        reports = {each: report_of(each) for each in listed.versions}
        work = {each: self._work(each, report) - blank for each, report in reports.items()}
        rivals = [
            each
            for each in work
            if len(work[each]) == len(self._tasks)
            and len(_defined(each.alone.source(), self._names)) == len(self._names)
        ]
        if not rivals and not _damaged_notebooks(listed.files):  # no version is complete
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
            if part.attempted and rejection != "missing_function":
                verdicts = (check.verdict for check in part.checks)
                examples = (_result(check.example) for check in part.checks if check.example)
                defined = _defined(version.alone.source(), names)
                work.add((part.exercise, rejection, *defined, *verdicts, *examples))
        return work


def _result(example: Example) -> tuple[str | None, ...]:
    """A stub is one whatever its exception says, while code that prints its answer is none."""
    actual = re.sub("(?s)(?<=NotImplementedError).*", "", example.actual)
    return example.call, actual, example.printed


class StudentCode:
    """Joins a student's files into one hand-in, under the names that they had on their machine."""

    def __init__(self, code: Sequence[DownloadEntry], solutions: Sequence[DownloadEntry]) -> None:
        """A zip without any of the `solutions` is unpacked where it lies, and replaces nothing."""
        kept = {part for each in solutions for part in each.parts}
        folders = {
            each: [p for p in each.parts[:-1] if p in kept or not p.lower().endswith(".zip")]
            for each in code
        }
        # What encloses them all is left out, unless it may be a package.
        around = commonprefix([*folders.values()])  # noqa: RUF071 (these are lists)
        shared = max((at for at, p in enumerate(around, 1) if not p.isidentifier()), default=0)
        paths = {each: "/".join([*folders[each][shared:], each.own_name]) for each in code}
        taken = set(paths.values())
        loose = {paths[each] for each in code if len(folders[each]) + 1 == len(each.parts)}
        self._paths: dict[DownloadEntry, str] = {}
        self._modules: dict[str, list[DownloadEntry]] = defaultdict(list)
        for entry, path in paths.items():
            if path in loose and len(folders[entry]) + 1 < len(entry.parts):
                continue
            if entry.suffix == ".py" and without_copy_number(path) not in taken:
                path = without_copy_number(path)
            if is_code_path(path := one_line(path).replace("\\", "_")):
                self._paths[entry] = path
                for name in _module_names(path):
                    self._modules[name].append(entry)
        self._names_in = cache(lambda e: names_imported(e.source().decode(errors="replace")))

    def whole(
        self, solutions: Sequence[DownloadEntry], loose: set[DownloadEntry] | None
    ) -> DownloadEntry | None:
        """All the files, if they are several and can be one hand-in.

        Beside `loose` files with a solution among them, a zip gives only what that imports.
        """
        if len(self._paths) > MOST_FILES or not self._paths.keys() >= set(solutions):
            return None
        files = [*self._paths]
        if loose is not None and not loose.issuperset(files):
            imported = {file for each in solutions for file in self.around(each).files}
            files = [each for each in files if each in loose or each in imported]
        if len(files) > 1:
            together = self._joined(files)
            if isinstance(together.text, str) and len(together.files) > 1:
                return files[0]._replace(joined=together)
        return None

    def around(self, version: DownloadEntry) -> DownloadEntry:
        """The version as the file to grade, with those that it imports."""
        if version not in self._paths:
            return version
        own = self._paths[version]

        def named(names: set[str]) -> Iterator[DownloadEntry]:
            found = (
                e for name in sorted(names & self._modules.keys()) for e in self._modules[name]
            )
            return (each for each in found if self._paths[each] != own)

        if len(files := with_imported(version, self._names_in, named)) == 1:
            return version
        text, names = self._joined(files)
        if isinstance(text, str):
            chosen = next(path for path, entry in names if entry == version)
            text = joined(each._replace(is_chosen=each.path == chosen) for each in files_of(text))
        return version._replace(joined=JoinedFiles(text, names))

    def _joined(self, files: list[DownloadEntry]) -> JoinedFiles:
        at: dict[str, DownloadEntry] = {}
        for entry in files:
            if (first := at.setdefault(self._paths[entry], entry)).source() != entry.source():
                message = _("There are different files named {name}, so none was graded: {files}.")
                both = one_line(f"{first.parts[-1]}, {entry.parts[-1]}")
                cause = message.format(name=self._paths[entry], files=both)
                return JoinedFiles(Problem("ambiguous_file", cause), ())
        text = read_source({path: _content(entry) for path, entry in at.items()})
        if isinstance(text, Problem):
            return JoinedFiles(text, ())
        names = (each.path for each in files_of(text))  # they have lost any folder around them all
        return JoinedFiles(text, tuple(zip(names, map(at.__getitem__, sorted(at)), strict=False)))


def _module_names(path: str) -> list[str]:
    """A package's `__init__.py` also goes by the name of its folder."""
    *folders, name = path.split("/")
    if not name.endswith(".py"):
        return []
    return [name.removesuffix(".py"), *folders[-1:] * (name == "__init__.py")]


def _content(entry: DownloadEntry) -> str | bytes:
    return entry.notebook if isinstance(entry.notebook, str) else entry.source()
