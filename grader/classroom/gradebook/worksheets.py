"""What the columns of a Moodle worksheet and of a Canvas gradebook mean."""

import re
import unicodedata
from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple

from grader.classroom.gradebook.sheet import Sheet, plain_id, read_sheet

_IDENTIFIER = {"identifier", "идентификатор"}
_FULL_NAME = {"student", "full name", "полное имя"}
_LAST_NAME = {"lastname", "last name"}
_FIRST_NAME = {"firstname", "first name"}
_LOGINS = {"sis user id", "sis login id", "email address", "адрес электронной почты", "username"}
_GROUP = {"group", "group name", "group_name", "группа"}


class Member(NamedTuple):
    """A student's row in a gradebook."""

    id: str
    name: str
    aliases: list[str]  # logins and addresses, after which a plain folder may be named
    group: str
    grade: str
    maximum: str
    closed: str | None  # why the grade must stay as it is
    status: str = ""  # of the submission, in Moodle
    modified: str = ""  # when it last changed, as Moodle wrote that


class Worksheet(ABC):
    """A gradebook's grade column, and its students by their row in the sheet."""

    platform: str

    def __init__(self, sheet: Sheet, asked: str | None, titles: list[str]) -> None:
        self.sheet = sheet
        self.column = self._grade_column(asked, titles)
        self.members = self._members()
        if not self.members:
            raise sheet.fault("no row has a Canvas ID or a Moodle participant number")

    @abstractmethod
    def _likely_columns(self, titles: list[str]) -> list[int]: ...

    @abstractmethod
    def _members(self) -> dict[int, Member]: ...

    @abstractmethod
    def advice(self, filled: list[Member]) -> list[str]:
        """What the platform will do with these grades that a teacher would not expect."""

    @abstractmethod
    def team_key(self, group: str) -> str:
        """As much of a group's name as survives in the names of downloaded files."""

    @abstractmethod
    def is_named(self, name: str, member: Member) -> bool:
        """Whether the name on a downloaded file can be this member's."""

    def _grade_column(self, asked: str | None, titles: list[str]) -> int:
        if asked:
            wanted = re.compile(rf"{re.escape(' '.join(asked.casefold().split()))}( ?\(\d+\))?")
            found = [i for i, name in enumerate(self.sheet.header) if wanted.fullmatch(name)]
        else:
            found = self._likely_columns(titles)
        if len(found) != 1:
            raise self.sheet.fault(
                "cannot tell the grade's column. Name one of these with --gradebook-column: "
                + ", ".join(self.sheet.titles).encode(errors="replace").decode()[:500]
            )
        return found[0]

    def naming_columns(self) -> tuple[str, str]:
        """The lower-case titles of the columns with a student's number and name."""
        sheet = self.sheet
        number = sheet.column({"id"} if self.platform == "Canvas" else _IDENTIFIER) or 0
        name = sheet.column(_FULL_NAME | _LAST_NAME)
        return sheet.header[number], sheet.header[number if name is None else name]

    def _cell(self, row: int, names: set[str]) -> str:
        return self.sheet.cell(row, self.sheet.column(names))

    def _full_name(self, row: int) -> str:
        halves = (self._cell(row, _LAST_NAME), self._cell(row, _FIRST_NAME))
        return self._cell(row, _FULL_NAME) or ", ".join(filter(None, halves))

    def _logins(self, row: int) -> list[str]:
        cells = zip(self.sheet.header, self.sheet.rows[row], strict=False)
        return [plain_id(cell) for name, cell in cells if name in _LOGINS]


class MoodleWorksheet(Worksheet):
    """Moodle translates its worksheet. In an unknown language, columns are told by their place."""

    platform = "Moodle"
    _PARTICIPANT = re.compile(r"(\D+?)(\d+)")  # "Participant 12", in the teacher's language
    _GRADE = ("grade", "оценка")
    _MAXIMUM = ("maximum grade", "максимальная оценка")
    _SCALE = ("scale", "шкала")
    _CHANGEABLE = ("grade can be changed", "оценка может быть изменена")
    _YES = re.compile("yes|да|так|иә|ja|oui|s[iíì]|sim|tak|[aá]no|da|igen|evet|kyllä|是|はい|예")
    _NO = re.compile("no|нет|ні|не|жоқ|nein|nee|ne[ijm]?|non|não|nie|nu|hayır|ei|否|いいえ|아니오")

    def _likely_columns(self, titles: list[str]) -> list[int]:
        return [index for index, name in enumerate(self.sheet.header) if name in self._GRADE]

    def _members(self) -> dict[int, Member]:
        sheet = self.sheet
        if sheet.column(self._SCALE) is not None:
            raise sheet.fault("the assignment is graded on a scale: change it to points")
        foreign = sheet.header[self.column] not in self._GRADE
        identifier = sheet.column(_IDENTIFIER) or 0
        maximum, lock = sheet.column(self._MAXIMUM), sheet.column(self._CHANGEABLE)
        if foreign and maximum is None:
            maximum = self.column + 1
        if lock is None:
            lock = self._unnamed_lock_column(foreign)
        members = {}
        for row, cells in enumerate(sheet.rows):
            if found := self._PARTICIPANT.fullmatch(sheet.cell(row, identifier)):
                leading = cells[: self.column]
                name = self._full_name(row) or ("".join(leading[1:2]) if foreign else "")
                members[row] = Member(
                    id=found[2],
                    name=name or found[0],
                    aliases=[
                        found[0],
                        *self._logins(row),
                        *(c for c in leading if not c.isdigit()),
                    ],
                    group=self._cell(row, _GROUP),
                    grade=sheet.cell(row, self.column),
                    maximum=sheet.cell(row, maximum),
                    closed=None if lock is None else self._lock(sheet.cell(row, lock)),
                    status=self._cell(row, {"status"}),
                    modified=self._cell(row, {"last modified (submission)"}),
                )
        return members

    def _unnamed_lock_column(self, foreign: bool) -> int | None:
        """It holds yes or no. Moodle puts it after the maximum, or after the workflow's state."""
        columns = list(range(len(self.sheet.header)))
        usual = columns[self.column + 2 :][:2] if foreign else []
        for column in usual + columns:
            cells = {self.sheet.cell(row, column).lower() for row in range(len(self.sheet.rows))}
            answers = [self._YES.fullmatch(c) or self._NO.fullmatch(c) for c in cells if c]
            if any(answers) and (column in usual or all(answers)):
                return column
        return usual[0] if usual else None

    def _lock(self, changeable: str) -> str | None:
        if self._YES.fullmatch(changeable.lower()):
            return None
        if self._NO.fullmatch(changeable.lower()):
            return "the grade is locked"
        return (
            f"cannot tell from “{changeable[:40]}” whether the grade is locked "
            "(a worksheet downloaded in English would tell)"
        )

    def advice(self, filled: list[Member]) -> list[str]:
        """Warns that a translated worksheet does not replace grades by itself."""
        translated = self.sheet.header[self.column] != "grade"
        if not (translated and filled):
            return []
        return [
            "Moodle cannot read the translated dates in this worksheet, so it keeps a grade that "
            "it already has. To replace such grades, tick the option to overwrite records modified "
            "more recently in Moodle when you upload."
        ]

    def team_key(self, group: str) -> str:
        """The group's words, with spaces between them."""
        return " ".join(_words(group))

    def is_named(self, name: str, member: Member) -> bool:
        """One name has all the words of the other, or the marking is blind."""
        ours, theirs = set(_words(name)), set(_words(member.name))
        placeholder = _words(member.aliases[0].removesuffix(member.id))  # in blind marking
        blind = _words(name) == placeholder or member.name == member.aliases[0]
        return blind or ours <= theirs or theirs <= ours


class CanvasWorksheet(Worksheet):
    """Canvas exports every assignment of a course, with their points in a row of their own."""

    platform = "Canvas"
    _ASSIGNMENT = re.compile(r".*\(\d+\)")
    _OTHER = re.compile(
        r"|student|(last|first) ?name|id|sis .*|integration id|root account|section|notes"
        r"|group([ _]name)?|.* (score|points|grade)"
    )
    _CLOSED = (
        ("EX|EXCUSED", "excused"),
        ("#?N/A", "Canvas takes no grade for a student marked N/A"),
    )

    def _likely_columns(self, titles: list[str]) -> list[int]:
        names = dict(enumerate(self.sheet.header))
        found = [index for index, name in names.items() if self._ASSIGNMENT.fullmatch(name)]
        found = found or [index for index, name in names.items() if not self._OTHER.fullmatch(name)]
        if len(found) == 1:
            return found
        spelt = [" ".join(_words(title)) for title in titles]
        return [i for i in found if any(title in " ".join(_words(names[i])) for title in spelt)]

    def _members(self) -> dict[int, Member]:
        ids = {row: plain_id(self._cell(row, {"id"})) for row in range(len(self.sheet.rows))}
        students = [row for row, number in ids.items() if re.search(r"\d", number)]
        maximum = self._points_possible(min(students, default=0))
        return {
            row: Member(
                id=ids[row],
                name=self._full_name(row),
                aliases=self._logins(row),
                group=self._cell(row, _GROUP),
                grade=(grade := self.sheet.cell(row, self.column)),
                maximum=maximum,
                closed=self._closed(grade),
            )
            for row in students
        }

    def _closed(self, grade: str) -> str | None:
        return next((why for mark, why in self._CLOSED if re.fullmatch(mark, grade.upper())), None)

    def _points_possible(self, first_student: int) -> str:
        """Its row is told by its label wherever sorting put it, or if translated, by its place."""
        points = [self.sheet.cell(row, self.column) for row in range(len(self.sheet.rows))]
        for row, cell in enumerate(points):
            if self._full_name(row).casefold() == "points possible":
                return cell
        return next((cell for cell in points[:first_student] if re.search(r"\d", cell)), "")

    def advice(self, filled: list[Member]) -> list[str]:
        """Always warns of complete/incomplete, since the export does not say how a column is."""
        caution = (
            "If this assignment is graded as complete/incomplete, Canvas turns any score above 0 "
            "into “complete”."
        )
        return [caution] if filled else []

    def team_key(self, group: str) -> str:
        """The group's words, run together."""
        return "".join(_words(group))

    def is_named(self, name: str, member: Member) -> bool:
        """The name holds one of the member's words, or the two cannot be compared."""
        ours, theirs = "".join(_words(name)), _words(member.name)
        comparable = ours not in ("", "anon") and theirs and name.isascii() == member.name.isascii()
        return not comparable or any(word in ours for word in theirs)


def _is_canvas(header: set[str]) -> bool:
    named = header & {"student", *_LAST_NAME, "sis login id", "section"}
    return "id" in header and bool(named) and not header & _IDENTIFIER


def read_worksheet(path: Path, column: str | None, titles: list[str]) -> Worksheet:
    """`titles` are the exercise's names, by which to tell its column from others in Canvas."""
    sheet = read_sheet(path, lambda header: _is_canvas(header) or bool(header & _IDENTIFIER))
    kind = CanvasWorksheet if _is_canvas(set(sheet.header)) else MoodleWorksheet
    return kind(sheet, column, titles)


def read_canvas_groups(path: Path) -> dict[str, str]:
    """The group of each Canvas ID, from the CSV of a group set."""
    needed = {"canvas_user_id", "group_name"}
    sheet = read_sheet(path, needed.issubset)
    if not needed.issubset(sheet.header):
        raise sheet.fault("a Canvas group set needs the columns canvas_user_id and group_name")
    user, group = sheet.column({"canvas_user_id"}), sheet.column({"group_name"})
    return {plain_id(sheet.cell(r, user)): sheet.cell(r, group) for r in range(len(sheet.rows))}


def _words(name: str) -> list[str]:
    """Without case or accents, which the same name has in one place and lacks in another."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    return re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f'’]", "", letters))


def in_any_order(name: str) -> str:
    """A name's sorted words, since "Doe, Jane" is Jane Doe."""
    return " ".join(sorted(_words(name)))
