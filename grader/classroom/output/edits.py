"""Carries a teacher's edits from the last run's table or text into this run's.

An edit is whatever differs from what the grader wrote then.
"""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from grader.classroom.gradebook.sheet import Sheet, number_in
from grader.errors import UsageError
from grader.i18n import _

Column = str  # a lower-case title, and a tab for each earlier column of that title
Cells = dict[Column, str]

_OUTSIDE_ASCII = re.compile("[^\0-\x7f\udc80-\udcff]")  # a character, and not an undecoded byte


class Layout(NamedTuple):
    """The columns that say whose a row is and hold the grade, and the grade's decimal mark."""

    id: Column
    name: Column
    grade: Column
    point: str


class Written(NamedTuple):
    """What the grader had for a row, and the teacher's cells that stood in its place."""

    cells: Cells
    typed: Cells


class Merged(NamedTuple):
    """A file's new content, what to tell the teacher, and a table's rows to remember."""

    text: str
    remarks: list[str]
    rows: list[Written]


def merge_text(old: str, edited: bytes, new: str) -> Merged:
    """Makes the changes of both sides. Raises `ValueError` if they change the same line."""
    theirs = re.sub("\r\n?", "\n", _decoded(edited).removeprefix("\ufeff"))
    base = _lines(old)
    typed = _changes(base, _lines(theirs))
    lines: list[str] = []
    done = 0
    changes = dict.fromkeys(_changes(base, _lines(new)) + typed)
    for start, end, added in sorted(changes, key=lambda change: change[:2]):
        if start < min(done, end):
            raise ValueError(_("a line that you changed has changed in the results too"))
        lines += [*base[done:start], *added]
        done = max(done, end)
    text = "".join(lines + base[done:])
    changed = old != new
    remark = _("The results changed, and your edits stay.") if changed else _("Your edits stay.")
    return Merged(text, [remark] if text != new else [], [])


def _lines(text: str) -> list[str]:
    """A tag ends a line too, since HTML has few line ends."""
    return re.findall(r"[^\n>]*[\n>]|[^\n>]+", text)


def _changes(old: list[str], new: list[str]) -> list[tuple[int, int, tuple[str, ...]]]:
    bare = [[line.rstrip() for line in side] for side in (old, new)]  # as some editors save them
    steps = SequenceMatcher(None, bare[0], bare[1]).get_opcodes()
    return [(start, end, tuple(new[i:j])) for kind, start, end, i, j in steps if kind != "equal"]


def merge_table(path: Path, layout: Layout, old: list[Written], edited: bytes, new: str) -> Merged:
    """The new table with the teacher's cells, columns and rows. `ValueError` if it is not ours."""
    ours = _sheet(path, layout, new)
    # A platform's gradebook may be in a code page, whose bytes stay as they are.
    theirs = _sheet(path, layout, _decoded(edited, keeps_bytes=not _OUTSIDE_ASCII.search(new)))
    titles, their_titles = _titles(ours), _titles(theirs)
    our_rows, their_rows = _rows(ours), [row for row in _rows(theirs) if any(row.values())]
    places = _pairs(layout, their_rows, our_rows)
    old_rows = [row.cells for row in old]
    sources = _pairs(layout, their_rows, old_rows)
    rows = [Written(cells, {}) for cells in our_rows]
    values: dict[int, Cells] = {}
    remarks: list[str] = []
    comments = defaultdict(list)
    for index, row in enumerate(their_rows):
        fresh = our_rows[places[index]] if index in places else {}
        before = old[sources[index]] if index in sources else Written({}, {})
        if not (typed := dict(_typed(layout, row, before, fresh))):
            continue
        student = fresh.get(layout.name) or row.get(layout.name) or next(filter(None, row.values()))
        if index not in places:
            values[len(rows)] = {c: before.cells.get(c, "") for c in titles} | typed
            rows.append(Written(before.cells, typed))
            remarks.append(
                _("{student}: your row stays, with no new grade.").format(student=student)
            )
            continue
        values[places[index]] = typed
        rows[places[index]] = Written(fresh, typed)
        for column, cell in typed.items():
            was, now = before.cells.get(column, ""), fresh.get(column, "")
            if column == layout.grade or not _same(was, now):
                remarks.append(_kept(student, their_titles[column], cell, was, now))
            else:
                comments[their_titles[column]].append(student)
    for title, students in comments.items():
        remark = _("Your text under “{column}” stays for: {students}.")
        remarks.append(remark.format(column=title, students="; ".join(students)))
    found = set(places.values())
    returning = sorted(set(_pairs(layout, old_rows, our_rows).values()) - found)
    if names := "; ".join(filter(None, (our_rows[i].get(layout.name) for i in returning))):
        remarks.append(_("Rows that you deleted are back: {students}.").format(students=names))
    once_ours = {column for cells in old_rows for column in cells}
    return Merged(_filled(ours, theirs, values, once_ours), remarks, rows)


def _filled(ours: Sheet, theirs: Sheet, values: dict[int, Cells], once_ours: set[Column]) -> str:
    """Our table with these cells, and with the title and the columns that the teacher added."""
    titles = _titles(ours)
    in_use = {column for cells in values.values() for column in cells}
    added = {
        column: title
        for column, title in _titles(theirs).items()
        if column not in titles and (column in in_use or (title and column not in once_ours))
    }
    place = {column: index for index, column in enumerate(titles | added)}
    changes = {-1: {place[column]: title for column, title in added.items()}}
    for row in {*range(len(ours.rows)), *values}:
        cells = dict.fromkeys(added, "") | values.get(row, {})
        changes[row] = {place[column]: cell for column, cell in cells.items()}
    above = [cells for cells in theirs.above if not "".join(cells).startswith("sep=")]
    text = ours.rewritten(changes, ours.above if theirs.above == ours.above else above)
    return _in_one_encoding(text)


def differing_grades(path: Path, layout: Layout, found: bytes, new: str) -> Iterator[str]:
    """For a table that cannot be merged, a line for each grade that is not the new one."""
    theirs = rows_of(path, layout, _decoded(found, keeps_bytes=True))
    ours = rows_of(path, layout, new)
    for index, place in _pairs(layout, theirs, ours).items():
        was, now = (row.get(layout.grade, "") for row in (theirs[index], ours[place]))
        if not _same(was, now):
            line = _("{student}: was {old}, now {new}")
            yield line.format(student=ours[place].get(layout.name), old=f"“{was}”", new=f"“{now}”")


def rows_of(path: Path, layout: Layout, text: str) -> list[Cells]:
    """A table's rows. Raises `ValueError` if it is not ours."""
    return _rows(_sheet(path, layout, text))


def _typed(layout: Layout, row: Cells, before: Written, fresh: Cells) -> Iterator[tuple[str, str]]:
    for column, cell in row.items():
        was = before.cells.get(column, "")
        is_key = column in (layout.id, layout.name) and _same(cell, fresh.get(column, ""))
        # A spreadsheet spoils long numbers, and letters that its code page lacks.
        spoilt = cell == re.sub(r"[^\0-\x7f]", "?", was) or (column == layout.id and "E+" in cell)
        # A typed grade remains the teacher's even while the grader agrees with it.
        standing = column in before.typed and _same(cell, before.typed[column])
        if not is_key and (standing or not (_same(cell, was) or (was and spoilt))):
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


def _sheet(path: Path, layout: Layout, text: str) -> Sheet:
    try:
        sheet = Sheet(path, lambda names: bool(names & {layout.id, layout.name}), text)
    except UsageError as error:
        raise ValueError(error) from None
    if not {layout.id, layout.name} & set(sheet.header):
        raise ValueError(_("the column “{column}” is missing").format(column=layout.name))
    return sheet


def _titles(sheet: Sheet) -> dict[Column, str]:
    """Cells to the right of the header are in columns with an empty title."""
    spare = max(map(len, sheet.rows), default=0) - len(sheet.titles)
    seen: Counter[str] = Counter()
    titles = {}
    for title in sheet.titles + [""] * spare:
        titles[title.casefold() + "\t" * seen[title.casefold()]] = title
        seen[title.casefold()] += 1
    return titles


def _rows(sheet: Sheet) -> list[Cells]:
    columns = list(_titles(sheet))
    return [dict(zip(columns, cells, strict=False)) for cells in sheet.exact_rows]


def _pairs(layout: Layout, rows: list[Cells], others: list[Cells]) -> dict[int, int]:
    """Each row's place among the others. Namesakes with different numbers are never paired."""

    def key_of(row: Cells) -> tuple[str, str]:
        number = row.get(layout.id, "")
        return "" if "E+" in number else _plain(number), _plain(row.get(layout.name, ""))

    ours, theirs = list(map(key_of, rows)), list(map(key_of, others))
    pairs: dict[int, int] = {}
    for part in (slice(2), slice(1), slice(1, 2)):  # by both, by number, and by name
        taken, free = set(pairs.values()), defaultdict(list)
        for other, key in enumerate(theirs):
            if other not in taken and (any(key[part]) or not any(key)):
                free[key[part]].append(other)
        for index, key in enumerate(ours):
            found = free[key[part]]
            if index in pairs or not found or (part.start and len(found) > 1):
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


def _decoded(content: bytes, keeps_bytes: bool = False) -> str:
    """No encoding is guessed."""
    try:
        return content.decode(errors="surrogateescape" if keeps_bytes else "strict")
    except UnicodeDecodeError:
        raise ValueError(_("it is not saved in UTF-8")) from None


def _in_one_encoding(text: str) -> str:
    """Bytes of an unknown code page may stand beside ASCII alone."""
    if re.search("[\udc80-\udcff]", text) and _OUTSIDE_ASCII.search(text):
        raise ValueError(_("it is not saved in UTF-8"))
    return text
