"""What a student is handed: the statement with its examples, the starter and the public files.

Unless the author has written a starter, it is made from the outline of the reference.
"""

import ast
import io
import json
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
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
    shown_input,
    step_notes,
)
from grader.feedback.files import given_files, left_files, more_files
from grader.feedback.pictures import pictures_of_files
from grader.i18n import LANGUAGES, _, current_language, localised
from grader.judge.comparator import tidy_output
from grader.model.case import Case, as_shown
from grader.model.environment import MIB, WorkFile
from grader.model.exercise import Assignment, Exercise, Homework, Question, questions_of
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
_COMMENT_WIDTH = 78
# An outline has no bodies, so a `def` ends at the first line that ends with a colon.
_HEADER = re.compile(r"^( *)(?:async )?def .*?:$", re.MULTILINE | re.DOTALL)
_BEFORE_A_GAP = re.compile(
    r"^(?!class | *@).+\n(?=    (?:@|def |async def ))|^ +raise .+\n(?= )", re.MULTILINE
)
_BETWEEN_DEFINITIONS = re.compile(r"\n\n(?=@|def |async def |class )")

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
    workspace = None if isinstance(assignment, Homework) else assignment.environment.workspace
    if questions := questions_of(assignment):
        label = _(
            "A teacher marks these by hand. Write each answer between its quotes in the code:"
        )
        items = [f"- `{each.id}`: {wording(each)}" for each in questions]
    elif workspace and workspace.files:
        label = _("Your code finds these files in its working folder:")
        names = [one_line(file.name) for file in workspace.files]
        if len(names) > _MOST_NAMES:
            names[_MOST_NAMES:] = [more_files(len(names) - _MOST_NAMES)]
        items = [f"    {name}" for name in names]  # no name can close an indent
    else:
        return written_statement(assignment)
    text = "\n".join([written_statement(assignment).rstrip(), "", label, "", *items, ""])
    return text.lstrip("\n")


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
    call = case_source(case)
    shown = [_shown(case, step) for step in range(len(case.expected.outcomes))]
    expected = "\n".join(filter(None, shown))
    if case.steps.is_program:
        steps: tuple[Step, ...] = ()
    elif case.steps.function:
        *setup, last = _statements(call) if case.steps.setup else [call]
        steps = (*map(Step, setup), Step(last, expected))
    else:
        run = enumerate(case.steps.sources)
        steps = (
            *map(Step, _statements(case_source(case, last_step=-1))),
            *(Step(visible(code), shown[step]) for step, code in run if code),
        )
    stdin, has_cut = shown_input(case), any(map(is_cut, parts(case.values)))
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
    is_call = case.steps.function and case.steps.sources[step] and not case.comparison.then
    has_result = is_call or outcome.value is not None or outcome.classes
    return "\n".join(filter(None, [printed, expected_text(case, step) if has_result else ""]))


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
    for code in LANGUAGES:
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


def starter(assignment: Assignment) -> str:
    """The file that a student begins with. A homework's joins those of its tasks and questions."""
    code = _code_starter(assignment)
    if blanks := _answer_blanks(assignment, code):
        return "\n\n\n".join([code.rstrip(), *blanks]) + "\n"
    return code


def _answer_blanks(assignment: Assignment, code: str) -> list[str]:
    """A place for each answer that the author's own starter has none for."""
    blanks = []
    for question in questions_of(assignment):
        if not re.search(rf"(?m)^{question.id} *[:=]", code):
            asked = textwrap.wrap(wording(question), _COMMENT_WIDTH)
            advice = _("Write your answer between the quotes. A teacher marks it by hand.")
            comment = "".join(f"# {line}\n" for line in (*asked, advice))
            blanks.append(f'{comment}{question.id} = r"""\n\n"""')
    return blanks


def _code_starter(assignment: Assignment) -> str:
    path = assignment.folder / "starter.py"
    if path.is_file():
        return read_text(path)
    if not isinstance(assignment, Homework):
        return _skeleton(assignment)
    return "\n\n".join(
        f"# {heading(each)}\n\n{code}".strip() + "\n" for each, code in _task_starters(assignment)
    )


def _task_starters(homework: Homework) -> Iterator[tuple[Exercise, str]]:
    """Tasks on one class have it once, or a later stub would replace the student's work."""
    seen = set()
    for exercise in homework.exercises:
        code = starter(exercise).strip()
        yield exercise, "" if code in seen and exercise.environment.names else code
        seen.add(code)


def _skeleton(exercise: Exercise) -> str:
    """Functions raise NotImplementedError, constants are `...`, and a program does nothing."""
    if not exercise.environment.names:
        advice = _("Write your program here. Read with input(), and answer with print().")
        return f"# {advice}\n"
    comment = _("Replace the next line with your solution.")
    body = f"    # {comment}\n    raise NotImplementedError"
    code = _HEADER.sub(lambda m: f"{m[0]}\n{textwrap.indent(body, m[1])}", exercise.declaration)
    return _BETWEEN_DEFINITIONS.sub("\n\n\n", _BEFORE_A_GAP.sub("\\g<0>\n", code)) + "\n"


def starter_notebook(assignment: Assignment, course: str | None = None) -> str:
    """The notebook's JSON. Its last cell names `course`, unless that is the bundled one."""
    arguments = json.dumps(assignment.id, ensure_ascii=False)
    arguments += f", course={json.dumps(course, ensure_ascii=False)}" if course else ""
    cells = [
        *_work(assignment),
        _markdown("## " + _("Check your work")),
        _code(f"from grader import check_notebook\n\ncheck_notebook({arguments})"),
    ]
    notebook = {
        "cells": [{"id": f"cell-{number}", **cell} for number, cell in enumerate(cells, 1)],
        "metadata": {
            "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
            "language_info": {"name": "python"},
        },
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, ensure_ascii=False, indent=1) + "\n"


def _work(assignment: Assignment) -> Iterator[dict[str, Any]]:
    if not isinstance(assignment, Homework):
        yield _markdown(_task_text("#", assignment))
        yield _code(starter(assignment))
        return
    yield _markdown(f"# {heading(assignment)}\n\n{own_statement(assignment)}")
    has_own_starter = (assignment.folder / "starter.py").is_file()
    for exercise, code in _task_starters(assignment):
        yield _markdown(_task_text("##", exercise))
        if code and not has_own_starter:
            yield _code(code)
    whole = _code_starter(assignment)
    if has_own_starter:
        yield _code(whole)
    yield from map(_code, _answer_blanks(assignment, whole))


def _task_text(level: str, exercise: Exercise) -> str:
    parts = [f"{level} {heading(exercise)}", statement(exercise).strip()]
    if shown := examples(exercise):
        parts.append(f"**{_('Examples')}**")
    for example in shown:
        lines = "\n".join(example_lines(example)).split("\n")
        parts.append("\n".join(f"    {line}" for line in lines))  # no text can close an indent
    return "\n\n".join(filter(None, parts))


def _markdown(text: str) -> dict[str, Any]:
    return {"cell_type": "markdown", "metadata": {}, "source": text.strip().splitlines(True)}


def _code(text: str) -> dict[str, Any]:
    return _markdown(text) | {"cell_type": "code", "execution_count": None, "outputs": []}


def public_files(assignment: Assignment) -> dict[str, WorkFile]:
    """By name. A case's own files are never among them."""
    workspaces = (each.environment.workspace for each in assignment.exercises)
    return {file.name: file for workspace in workspaces if workspace for file in workspace.files}


def pieces(file: WorkFile) -> Iterator[bytes]:
    """Its content, of which little is in memory at once."""
    with file.original.open("rb") if file.original else io.BytesIO(file.content) as stream:
        while piece := stream.read(MIB):
            yield piece


class _Outlet(io.RawIOBase):
    """Holds what was written, until that is taken."""

    def __init__(self) -> None:
        self._written = bytearray()

    def write(self, content: bytes) -> int:  # type: ignore[override]
        self._written += content
        return len(content)

    def take(self) -> bytes:
        taken, self._written = self._written, bytearray()
        return bytes(taken)


def zip_pieces(assignment: Assignment) -> Iterator[bytes]:
    """A zip of them all, made as it is sent. Anyone may ask, so no time goes into compressing."""
    import zipfile  # slow to import, and only a server needs it

    outlet = _Outlet()
    with zipfile.ZipFile(outlet, "w", zipfile.ZIP_DEFLATED, compresslevel=0) as archive:
        for name, file in public_files(assignment).items():
            with archive.open(name, "w") as member:
                for piece in pieces(file):
                    member.write(piece)
                    yield outlet.take()
    yield outlet.take()
