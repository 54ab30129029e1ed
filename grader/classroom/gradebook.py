"""Fills in the rows of a Moodle or Canvas gradebook that match a graded student beyond doubt."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

from grader.classroom.roster import Student
from grader.classroom.rows import Row
from grader.classroom.sheet import Layout, Sheet, number_in, plain_id, read_sheet
from grader.escaping import one_line

# Not 1,000, whose comma could mean either thing.
_PLAIN_NUMBER = re.compile(r"\d+(,\d{1,2}|\.\d+)?([eE][+-]?\d{1,2})?")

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


class GradebookFile:
    """The CSV that a teacher downloaded from Moodle or Canvas. Only its grade cells change."""

    def __init__(
        self, path: Path, column: str | None, titles: list[str], groups: Path | None = None
    ) -> None:
        """`titles` are the exercise's names, and `groups` is the CSV of a Canvas group set."""
        self._worksheet = worksheet = _read_worksheet(path, column, titles)
        self._sheet, self._members = worksheet.sheet, worksheet.members
        if groups and worksheet.platform != "Canvas":
            raise self._sheet.fault("--groups is for Canvas. Moodle's worksheet names the groups")
        group_of = _read_canvas_groups(groups) if groups else {}
        self._rows: dict[tuple[str, str], list[int]] = defaultdict(list)
        for index, member in self._members.items():
            if member.maximum and not _PLAIN_NUMBER.fullmatch(member.maximum):
                raise self._sheet.fault(
                    f"the maximum grade `{one_line(member.maximum[:40])}` is not a plain number"
                )
            team = worksheet.team_key(group_of.get(member.id, member.group))
            keys = {("name", in_any_order(name)) for name in (member.name, *member.aliases)}
            for key in keys | {("id", member.id), ("team", team)}:
                if key[1]:
                    self._rows[key].append(index)
        self._has_maximum = any(member.maximum for member in self._members.values())
        self._unmatched = set(self._members)
        self._filled: dict[int, str] = {}
        self._notes: list[str] = []
        number, name = worksheet.naming_columns()
        grade = self._sheet.header[worksheet.column]
        point = "," if any("," in member.maximum for member in self._members.values()) else "."
        self.layout = Layout(number, name, grade, point)

    def add(self, row: Row) -> None:
        """Enters a student's or a team's grade, or notes why it was not entered."""
        name, team = row.student.label, self._team_of(row.student)
        indexes = team or self._row_of(row.student)
        if not indexes:
            self._notes.append(f"{name}: no single row matches, so no grade was entered")
        for index in indexes:
            member = self._members[index]
            whose = f"{name} ({member.name})" if team else name
            stranger = None if team else self._stranger(row.student, index)
            if obstacle := stranger or self._obstacle(row, index):
                self._notes.append(f"{whose}: {obstacle}, so the row is left for you")
                self._filled.pop(index, None)
            else:
                self._filled[index] = _scaled(row, member.maximum)
            self._unmatched.discard(index)

    def member(self, student: Student) -> Member | None:
        """The student's row, or the first of their team's."""
        rows = self._team_of(student)
        rows = rows or [row for row in self._row_of(student) if not self._stranger(student, row)]
        return self._members[rows[0]] if rows else None

    def names(self, students: list[Student]) -> dict[Student, list[str]]:
        """What the gradebook calls these students, and then its members who handed in nothing."""
        names: dict[Student, list[str]] = {}
        absent = dict(self._members)
        for student in students:
            team = self._team_of(student)
            for index in team or self._row_of(student):
                absent.pop(index, None)
            if not team and (member := self.member(student)):
                names[student] = [member.name, member.id]
        namesakes = Counter([each.name for each in students] + [m.name for m in absent.values()])
        for member in absent.values():
            label = f"{member.name} ({member.id})" if namesakes[member.name] > 1 else member.name
            names[
                Student(member.name, member.id, self._worksheet.platform, label or member.id)
            ] = []
        return names

    def _team_of(self, student: Student) -> list[int]:
        if student.lms != self._worksheet.platform:
            return []
        team = self._rows.get(("team", self._worksheet.team_key(student.name)), [])
        # A team's files carry the submitter's number in Canvas, and the group's own in Moodle.
        if student.lms == "Canvas" and student.id not in {self._members[i].id for i in team}:
            return []
        return team

    def _row_of(self, student: Student) -> list[int]:
        numbered = student.lms == self._worksheet.platform
        key = ("id", student.id) if numbered else ("name", in_any_order(student.name))
        rows = self._rows.get(key, [])
        return rows if len(rows) == 1 else []

    def _stranger(self, student: Student, index: int) -> str | None:
        """A number alone would put grades into the gradebook of another assignment or course."""
        member = self._members[index]
        if student.lms != self._worksheet.platform or self._worksheet.is_named(
            student.name, member
        ):
            return None
        hint = " (if this is a team, add --groups)" if student.lms == "Canvas" else ""
        return f"the row with this number is of {member.name}{hint}"

    def _obstacle(self, row: Row, index: int) -> str | None:
        if index not in self._unmatched:
            return "another submission matches the same row"
        if len(self._sheet.rows[index]) <= self._worksheet.column:
            return "the row is shorter than the header"
        if row.final.score is None and row.report.problem:
            return f"not graded ({row.report.problem.message.rstrip('.')})"
        if row.unmarked:
            return f"no mark yet for {', '.join(row.unmarked)}"
        if self._has_maximum and not self._members[index].maximum:
            return "its maximum grade is missing"
        return self._members[index].closed

    def summary(self, typed: Container[int] = ()) -> list[str]:
        """All that the teacher should know before uploading. `typed` rows kept their own grade."""
        lines = list(self._notes)
        entered = {index: grade for index, grade in self._filled.items() if index not in typed}
        for index, grade in entered.items():
            member = self._members[index]
            if member.grade not in ("", "-", grade):
                lines.append(f"{member.name or member.id}: {member.grade} was replaced by {grade}")
        if absent := [self._members[index] for index in sorted(self._unmatched)]:
            names = "; ".join(member.name or member.id for member in absent)
            lines.append(f"No submission, so left as they were: {names}")
        filled = [self._members[index] for index in entered]
        if not all(number_in(member.maximum) for member in filled):
            lines.append("The gradebook gives no maximum grade, so the scores were not scaled.")
        if self._sheet.title_lines:
            lines.append(
                f"The header is on line {self._sheet.title_lines + 1}. Delete the lines above it "
                f"before you upload, since {self._worksheet.platform} expects it first."
            )
        lines += self._worksheet.advice(filled)
        title = self._sheet.titles[self._worksheet.column]
        lines.append(f"Grades entered under “{title}”: {len(filled)}")
        return [one_line(line) for line in lines]

    def text(self) -> str:
        """The file with the grades in it."""
        cells = {index: {self._worksheet.column: grade} for index, grade in self._filled.items()}
        return self._sheet.rewritten(cells, self._sheet.above)


def _scaled(row: Row, maximum: str) -> str:
    score, most = float(row.final.score or 0), row.final.max_score
    if most and (target := number_in(maximum)):
        score *= target / most
    return f"{score:.2f}".replace(".", "," if "," in maximum else ".")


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


def _read_worksheet(path: Path, column: str | None, titles: list[str]) -> Worksheet:
    """`titles` are the exercise's names, by which to tell its column from others in Canvas."""
    sheet = read_sheet(path, lambda header: _is_canvas(header) or bool(header & _IDENTIFIER))
    kind = CanvasWorksheet if _is_canvas(set(sheet.header)) else MoodleWorksheet
    return kind(sheet, column, titles)


def _read_canvas_groups(path: Path) -> dict[str, str]:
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
