"""Carries a teacher's edits from the last run's table or text into this run's.

An edit is whatever differs from what the grader wrote then. A file that cannot be merged raises
`ValueError`, whose text says why.
"""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from grader.classroom.sheet import Layout, Sheet, has_undecoded_bytes, number_in
from grader.i18n import _

Column = str  # a lower-case title, and a tab for each earlier column of that title
Cells = dict[Column, str]


class RecordedRow(NamedTuple):
    """What the grader had for a row, and the teacher's cells that stood in its place."""

    cells: Cells
    typed: Cells


class Merged(NamedTuple):
    """A file's new content, what to tell the teacher, and a table's rows to remember."""

    text: str
    remarks: list[str]
    rows: list[RecordedRow]


def unedited(text: str, layout: Layout | None) -> Merged:
    """The grader's own text or table, with nothing to merge."""
    rows = _Table(layout, text).rows if layout else []
    return Merged(text, [], [RecordedRow(cells, {}) for cells in rows])


def merge_text(old: str, edited: bytes, new: str) -> Merged:
    """Makes the changes of both sides, unless they change the same line."""
    theirs = re.sub("\r\n?", "\n", _decoded(edited, new).removeprefix("\ufeff"))
    base = _lines(old)
    changes = dict.fromkeys(_changes(base, _lines(new)) + _changes(base, _lines(theirs)))
    lines: list[str] = []
    done = 0
    for start, end, added in sorted(changes, key=lambda change: change[:2]):
        if start < min(done, end):
            raise ValueError(_("a line that you changed has changed in the results too"))
        lines += [*base[done:start], *added]
        done = max(done, end)
    text = "".join(lines + base[done:])
    remark = _("Your edits stay.") if old == new else _("The results changed, and your edits stay.")
    return Merged(text, [remark] if text != new else [], [])


def _lines(text: str) -> list[str]:
    """A tag ends a line too, since HTML has few line ends."""
    return re.findall(r"[^\n>]*[\n>]|[^\n>]+", text)


def _changes(old: list[str], new: list[str]) -> list[tuple[int, int, tuple[str, ...]]]:
    bare = [[line.rstrip() for line in side] for side in (old, new)]  # as some editors save them
    steps = SequenceMatcher(None, bare[0], bare[1]).get_opcodes()
    return [(start, end, tuple(new[i:j])) for kind, start, end, i, j in steps if kind != "equal"]


class _Table:
    """A sheet with its cells by column, so that the order of the columns does not matter."""

    def __init__(self, layout: Layout, text: str) -> None:
        keys = {layout.id, layout.name}
        self.sheet = sheet = Sheet("CSV", text, lambda header: bool(header & keys))
        if keys.isdisjoint(sheet.header):
            raise ValueError(_("the column “{column}” is missing").format(column=layout.name))
        # Cells to the right of the header are in columns with an empty title.
        spare = max(map(len, sheet.rows), default=0) - len(sheet.titles)
        seen: Counter[str] = Counter()
        self.titles: dict[Column, str] = {}
        for title in sheet.titles + [""] * spare:
            self.titles[title.casefold() + "\t" * seen[title.casefold()]] = title
            seen[title.casefold()] += 1
        self.rows = [dict(zip(self.titles, cells, strict=False)) for cells in sheet.exact_rows]


def merge_table(layout: Layout, old: list[RecordedRow], edited: bytes, new: str) -> Merged:
    """The new table with the teacher's cells and columns, and their own rows at its end."""
    ours, theirs = _Table(layout, new), _Table(layout, _decoded(edited, new))
    their_rows = [row for row in theirs.rows if any(row.values())]
    old_rows = [row.cells for row in old]
    places, sources = _pairs(layout, their_rows, ours.rows), _pairs(layout, their_rows, old_rows)
    rows = [RecordedRow(cells, {}) for cells in ours.rows]
    remarks: list[str] = []
    comments = defaultdict(list)
    for index, row in enumerate(their_rows):
        fresh = ours.rows[places[index]] if index in places else {}
        before = old[sources[index]] if index in sources else RecordedRow({}, {})
        if not (typed := dict(_typed(layout, row, before, fresh))):
            continue
        student = fresh.get(layout.name) or row.get(layout.name) or next(filter(None, row.values()))
        if index not in places:
            rows.append(RecordedRow(before.cells, typed))
            remark = _("{student}: your row stays, with no new grade.")
            remarks.append(remark.format(student=student))
            continue
        rows[places[index]] = RecordedRow(fresh, typed)
        for column, cell in typed.items():
            was, now = before.cells.get(column, ""), fresh.get(column, "")
            if column == layout.grade or not _same(was, now):
                remarks.append(_kept(student, theirs.titles[column], cell, was, now))
            else:
                comments[theirs.titles[column]].append(student)
    for title, students in comments.items():
        remark = _("Your text under “{column}” stays for: {students}.")
        remarks.append(remark.format(column=title, students="; ".join(students)))
    deleted = set(_pairs(layout, old_rows, ours.rows).values()) - set(places.values())
    if names := "; ".join(filter(None, (ours.rows[i].get(layout.name) for i in sorted(deleted)))):
        remarks.append(_("Rows that you deleted are back: {students}.").format(students=names))
    once_ours = {column for cells in old_rows for column in cells}
    return Merged(_filled(ours, theirs, rows, once_ours), remarks, rows)


def _typed(
    layout: Layout, row: Cells, before: RecordedRow, fresh: Cells
) -> Iterator[tuple[Column, str]]:
    """The teacher's own cells in a row."""
    for column, cell in row.items():
        if column in (layout.id, layout.name) and _same(cell, fresh.get(column, "")):
            continue
        was = before.cells.get(column, "")
        # A spreadsheet spoils long numbers, and letters that its code page lacks.
        spoilt = cell == re.sub(r"[^\0-\x7f]", "?", was) or (column == layout.id and "E+" in cell)
        is_ours = _same(cell, was) or (was and spoilt)
        # A typed grade remains the teacher's even while the grader agrees with it.
        if not is_ours or (column in before.typed and _same(cell, before.typed[column])):
            is_grade = column == layout.grade and number_in(cell) is not None
            yield column, re.sub("[.,]", layout.point, cell) if is_grade else cell


def _kept(student: str, column: str, cell: str, was: str, now: str) -> str:
    if _same(was, now):
        remark = _("{student}: “{cell}” stays under “{column}”. The grader gives “{now}”.")
    else:
        remark = _(
            "{student}: “{cell}” stays under “{column}”, but the grader's own changed from "
            "“{was}” to “{now}”."
        )
    return remark.format(student=student, column=column, cell=cell, was=was, now=now)


def _filled(ours: _Table, theirs: _Table, rows: list[RecordedRow], once_ours: set[Column]) -> str:
    """Our table with the typed cells, and with the title and the columns that the teacher added."""
    in_use = {column for row in rows for column in row.typed}
    added = {
        column: title
        for column, title in theirs.titles.items()
        if column not in ours.titles and (column in in_use or (title and column not in once_ours))
    }
    place = {column: index for index, column in enumerate(ours.titles | added)}
    changes = {-1: {place[column]: title for column, title in added.items()}}
    for index, row in enumerate(rows):
        cells = dict.fromkeys(added, "")
        if index >= len(ours.rows):  # the teacher's own row
            cells |= {column: row.cells.get(column, "") for column in ours.titles}
        changes[index] = {place[column]: cell for column, cell in (cells | row.typed).items()}
    above = theirs.sheet.above
    if above != ours.sheet.above:  # a line that names their separator would be wrong for ours
        above = [cells for cells in above if not "".join(cells).startswith("sep=")]
    return ours.sheet.rewritten(changes, above)


def differing_grades(layout: Layout, found: bytes, new: str) -> Iterator[str]:
    """For a table that has no record, a line for each grade that is not the new one."""
    theirs = _Table(layout, found.decode(errors="surrogateescape")).rows
    ours = _Table(layout, new).rows
    for index, place in _pairs(layout, theirs, ours).items():
        was, now = (row.get(layout.grade, "") for row in (theirs[index], ours[place]))
        if not _same(was, now):
            line = _("{student}: was {old}, now {new}")
            yield line.format(student=ours[place].get(layout.name), old=f"“{was}”", new=f"“{now}”")


def _pairs(layout: Layout, rows: list[Cells], others: list[Cells]) -> dict[int, int]:
    """Each row's place among the others. Namesakes with different numbers are never paired."""

    def key_of(row: Cells) -> tuple[str, str]:
        number = row.get(layout.id, "")
        return "" if "E+" in number else _plain(number), _plain(row.get(layout.name, ""))

    ours, theirs = list(map(key_of, rows)), list(map(key_of, others))
    by_both, by_number, by_name = slice(0, 2), slice(0, 1), slice(1, 2)
    pairs: dict[int, int] = {}
    for part in (by_both, by_number, by_name):
        taken, free = set(pairs.values()), defaultdict(list)
        for other, key in enumerate(theirs):
            if other not in taken and (any(key[part]) or not any(key)):
                free[key[part]].append(other)
        for index, key in enumerate(ours):
            found = free[key[part]]
            if index in pairs or not found or (part is by_name and len(found) > 1):
                continue
            numbers = key[0], theirs[found[0]][0]
            if not all(numbers) or len(set(numbers)) == 1:
                pairs[index] = found.pop(0)
    return pairs


def _plain(cell: str) -> str:
    """Without what a spreadsheet changes: a number's spelling, spaces, case and apostrophes."""
    number = number_in(cell)
    text = unicodedata.normalize("NFC", cell)
    return "".join(text.replace("'", "").casefold().split()) if number is None else repr(number)


def _same(one: str, other: str) -> bool:
    first, second = number_in(one), number_in(other)
    if first is None or second is None:
        return _plain(one) == _plain(other)
    return math.isclose(first, second, abs_tol=1e-6)  # a spreadsheet saves the digits it shows


def _decoded(edited: bytes, new: str) -> str:
    """No encoding is guessed. A gradebook that came in a code page keeps its bytes."""
    text = edited.decode(errors="surrogateescape")
    if has_undecoded_bytes(text) != has_undecoded_bytes(new):
        raise ValueError(_("it is not saved in UTF-8"))
    return text
