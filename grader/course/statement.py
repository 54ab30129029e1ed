"""The task as a student reads it: its Markdown, its examples and its images."""

import ast
import io
import textwrap
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote
from weakref import WeakKeyDictionary

from grader import i18n
from grader.course.format.sources import read
from grader.errors import CourseError
from grader.escaping import one_line, visible
from grader.feedback.examples import (
    case_source,
    condition_text,
    expected_text,
    step_notes,
    transcript,
)
from grader.feedback.files import given_files, left_files, more_files
from grader.feedback.pictures import pictures_of_files
from grader.i18n import LANGUAGES, _, current_language, localised
from grader.judge.comparator import tidy_output
from grader.model.case import Case, as_shown
from grader.model.exercise import Assignment, Homework, Question, questions_of
from grader.model.values.comparing import difference, parts
from grader.model.values.printing import is_cut, show
from grader.report import Picture, ShownFile, figure

if TYPE_CHECKING:
    from markdown_it.token import Token

IMAGE_TYPES = {
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}
_MOST_NAMES = 20

_Files = tuple[tuple[ShownFile, ...], tuple[ShownFile, ...], tuple[Picture, ...]]
_files: WeakKeyDictionary[Case, dict[str, _Files]] = WeakKeyDictionary()  # by language


class Step(NamedTuple):
    """One statement, and what Python's prompt would show for it. That may be nothing."""

    code: str
    shown: str = ""


class Transcript(NamedTuple):
    """What a right solution does on a public case."""

    call: str  # all the code at once
    expected: str  # all that it shows; for a program, its output
    stdin: str | None
    steps: tuple[Step, ...]  # a program has none
    notes: tuple[str, ...]
    is_cut: bool  # a large array or table shows only its start, so the code cannot be run
    files: tuple[ShownFile, ...] = ()  # the case's own
    left: tuple[ShownFile, ...] = ()  # those that it writes or removes, if files are compared
    pictures: tuple[Picture, ...] = ()  # of the images among both


def statement(assignment: Assignment) -> str:
    """Markdown. A homework's is its own text, if it has one, then each task's under a heading."""
    if not isinstance(assignment, Homework):
        return own_statement(assignment)
    tasks = (f"## {heading(each)}\n\n{own_statement(each)}" for each in assignment.exercises)
    return "\n\n".join(part.strip() for part in (own_statement(assignment), *tasks)).strip() + "\n"


def own_statement(assignment: Assignment) -> str:
    """Its own Markdown, and then a homework's questions, or the files in a solution's folder."""
    if questions := questions_of(assignment):
        label = _(
            "A teacher marks these by hand. Write each answer between its quotes in the code:"
        )
        items = "".join(f"- `{each.id}`: {wording(each)}\n" for each in questions)
        return f"{written_statement(assignment).rstrip()}\n\n{label}\n\n{items}".lstrip("\n")
    workspace = None if isinstance(assignment, Homework) else assignment.environment.workspace
    if not (workspace and workspace.files):
        return written_statement(assignment)
    names = [one_line(file.name) for file in workspace.files]
    if len(names) > _MOST_NAMES:
        names[_MOST_NAMES:] = [more_files(len(names) - _MOST_NAMES)]
    listing = textwrap.indent("\n".join(names), "    ")  # no name can close an indent
    label = _("Your code finds these files in its working folder:")
    return f"{written_statement(assignment).rstrip()}\n\n{label}\n\n{listing}\n".lstrip("\n")


def written_statement(assignment: Assignment) -> str:
    """The Markdown in its folder: in the current language, or else in one that is there."""
    names = [f".{current_language()}", "", *(f".{code}" for code in LANGUAGES)]
    paths = (assignment.folder / f"statement{name}.md" for name in names)
    return next((read_text(path) for path in paths if path.is_file()), "")


def read_text(path: Path) -> str:
    """A statement or a starter, with Python's line endings."""
    try:
        return io.StringIO(read(path).decode("utf-8-sig"), newline=None).read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise CourseError.at(path, line, "save the file as UTF-8") from None


def heading(assignment: Assignment) -> str:
    """Its title, on one line."""
    return one_line(localised(assignment.title))


def wording(question: Question) -> str:
    """The question and its points, on one line."""
    title = visible(" ".join(localised(question.title).split()))
    return _("{title} (points: {points})").format(title=title, points=figure(question.points))


def examples(assignment: Assignment) -> list[Transcript]:
    """Each public case that can be shown, and what a right solution gives for it."""
    shown = (as_shown(c for c in each.cases if c.public) for each in assignment.exercises)
    return [_transcript_of(case.for_students) for each in shown for case in each.values()]


def _transcript_of(case: Case) -> Transcript:
    """Its texts are safe to print in a terminal."""
    call, expected = transcript(case)
    if case.steps.is_program:
        steps: tuple[Step, ...] = ()
    elif case.steps.function:
        *setup, last = _statements(call) if case.steps.setup else [call]
        steps = (*map(Step, setup), Step(last, expected))
    else:
        run = enumerate(case.steps.sources)
        steps = (
            *map(Step, _statements(case_source(case, last_step=-1))),
            *(Step(visible(code), _shown(case, step)) for step, code in run if code),
        )
    stdin = case.stdin and visible(case.stdin)
    has_cut = any(map(is_cut, parts(case.values)))
    return Transcript(call, expected, stdin, steps, _notes(case), has_cut, *_files_of(case))


def _files_of(case: Case) -> _Files:
    """They are kept, since reading images is slow and a page is asked for often."""
    known, language = _files.setdefault(case, {}), current_language()
    if language not in known:
        known[language] = given_files(case), left_files(case), pictures_of_files(case)
    return known[language]


def _statements(code: str) -> list[str]:
    """Splits the inputs and the setup, so that each statement gets a prompt."""
    try:
        body = ast.parse(code).body
    except SyntaxError:  # a large input is cut short
        return [code]
    lines = code.split("\n")
    ends = [0, *(node.end_lineno for node in body)]
    return ["\n".join(lines[start:end]) for start, end in pairwise(ends)]


def _shown(case: Case, step: int) -> str:
    outcome = case.expected.outcomes[step]
    printed = visible(tidy_output(outcome.printed)) if case.comparison.printed else ""
    result = expected_text(case, step) if outcome.value is not None or outcome.classes else ""
    return "\n".join(filter(None, [printed, result]))


def _notes(case: Case) -> tuple[str, ...]:
    notes = [_("Other answers may be right too.")] if case.comparison.judge else []
    if case.comparison.then:
        notes = [_("The answer must pass this test:"), *condition_text(case).split("\n")]
    if case.comparison.arguments and case.expected.inputs_after is not None:
        changes = zip(case.steps.inputs, case.values, case.expected.inputs_after, strict=True)
        notes += [
            _("Afterwards, {name} is {value}").format(name=name, value=one_line(show(after)))
            for name, before, after in changes
            if difference(before, after)
        ]
    return (*notes, *step_notes(case))


def example_lines(
    example: Transcript,
    prompted: Callable[[str], str] = lambda code: ">>> " + code.replace("\n", "\n... "),
) -> Iterator[str]:
    """An example as plain text. `prompted` writes one step as it would be typed."""
    for file in example.files:
        yield from _labelled(_("File {name}").format(name=file.name), file.as_text())
    if example.stdin:
        yield from _labelled(_("Input"), example.stdin)
    if not example.steps:
        yield from _labelled(_("Output"), example.expected)
    for code, shown in example.steps:
        yield from filter(None, [prompted(code), shown])
    for file in example.left:
        yield from _labelled(_("File {name} afterwards").format(name=file.name), file.as_text())
    yield from (f"# {note}" for note in example.notes)


def _labelled(label: str, text: str) -> tuple[str, str]:
    return f"{label}:", textwrap.indent(text.removesuffix("\n"), "    ")


def local_images(tokens: Sequence["Token"]) -> Iterator[tuple["Token", str]]:
    """Each image that has a relative address, and the file name in that address."""
    for token in (child for each in tokens for child in each.children or ()):
        address = str(token.attrs.get("src", ""))
        if token.type == "image" and ":" not in address and not address.startswith("/"):
            yield token, Path(unquote(address)).as_posix()


def image_files(assignment: Assignment) -> dict[str, Path]:
    """The images in its folder that its statement names in any language. Students get no other."""
    names: set[str] = set()
    for code in i18n.LANGUAGES:
        with i18n.language(code):
            names |= _image_names(written_statement(assignment))
    folder = assignment.folder.resolve()
    paths = {name: (folder / name).resolve() for name in sorted(names)}
    return {
        name: path
        for name, path in paths.items()
        if path.suffix.lower() in IMAGE_TYPES and path.is_file() and path.is_relative_to(folder)
    }


@lru_cache(maxsize=1024)
def _image_names(source: str) -> frozenset[str]:
    from markdown_it import MarkdownIt  # it is slow to import, and a build does not need it

    paths = (Path(name) for _token, name in local_images(MarkdownIt("js-default").parse(source)))
    return frozenset(p.as_posix() for p in paths if not p.is_absolute() and ".." not in p.parts)
