"""A CSV table as a platform or a spreadsheet saved it, whose cells can be rewritten."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from grader.errors import UsageError

_MOST_BYTES = 100 * 1024**2
_BOM = "\ufeff"
_MOST_TITLE_LINES = 50
_MOST_HEADER_LENGTH = 100_000


class Layout(NamedTuple):
    """The columns that say whose a row is and hold the grade, and the grade's decimal mark."""

    id: str
    name: str
    grade: str
    point: str


class Sheet:
    """`rows` are the rows under the header, with their cells tidied for comparing."""

    def __init__(self, name: str, text: str, is_header: Callable[[set[str]], bool]) -> None:
        """`is_header` recognises the header by its lower-case names, under any title."""
        self._name = name
        if not text.removeprefix(_BOM).strip():
            raise self.fault("the file is empty. Download it again")
        lines = list(io.StringIO(text.removeprefix(_BOM), newline=""))
        csv.field_size_limit(_MOST_BYTES)  # Moodle puts a whole online text into one cell
        self.title_lines, self._delimiter = _find_header(lines, is_header)
        records = self._parse(lines)
        self._bom = _BOM * text.startswith(_BOM)
        self._above = lines[: self.title_lines]
        self.above = list(csv.reader(self._above, delimiter=self._delimiter))
        self.titles = list(map(_tidy, records[0][1]))
        self.header = [title.casefold() for title in self.titles]
        self._raw = [raw for raw, _ in records]
        self.exact_rows = [cells for _, cells in records[1:]]
        self.rows = [list(map(_tidy, cells)) for cells in self.exact_rows]
        if has_undecoded_bytes(records[0][0]) and not is_header(set(self.header)):
            raise self.fault("the header is not UTF-8 text. Save the file as CSV in UTF-8")

    def fault(self, cause: str) -> UsageError:
        """An error that names this file."""
        return UsageError(f"{self._name}: {cause}")

    def _parse(self, lines: list[str]) -> list[tuple[str, list[str]]]:
        """Each record from the header on, as it was written and as cells."""
        table = lines[self.title_lines :]
        reader = csv.reader(table, delimiter=self._delimiter, skipinitialspace=True, strict=True)
        records, done = [], 0
        try:
            for cells in reader:
                records.append(("".join(table[done : reader.line_num]), cells))
                done = reader.line_num
        except csv.Error as error:
            raise self.fault(f"line {self.title_lines + reader.line_num}: {error}") from None
        return records

    def column(self, names: Collection[str]) -> int | None:
        """The first column that has one of these lower-case names."""
        return next((index for index, name in enumerate(self.header) if name in names), None)

    def cell(self, row: int, column: int | None) -> str:
        """A cell's text, which is empty if there is no such cell."""
        cells = self.rows[row]
        return cells[column] if column is not None and column < len(cells) else ""

    def rewritten(self, values: dict[int, dict[int, str]], above: list[list[str]]) -> str:
        """The file with these cells, by row and column, and with no other byte changed.

        Row -1 is the header, and the table grows as needed. `above` are the rows of the title.
        """
        end = "\r\n" if self._raw[0].endswith("\r\n") else "\n"
        rows = list(self._raw)
        for index, cells in sorted(values.items()):
            if index + 1 == len(rows):
                rows[-1] += "" if rows[-1].endswith(("\r", "\n")) else end
                rows.append(end)
            rows[index + 1] = self._with_cells(rows[index + 1], cells)
        title = [self._with_cells(end, dict(enumerate(cells))) for cells in above]
        return "".join([self._bom, *(self._above if above == self.above else title), *rows])

    def _with_cells(self, row: str, values: dict[int, str]) -> str:
        """Not by `csv.writer`, which would quote and space the row's other cells anew."""
        if not values:
            return row
        body, delimiter = row.rstrip("\r\n"), self._delimiter
        field = rf'( *)("[^"]*(?:""[^"]*)*"|[^{delimiter}]*){delimiter}'
        fields = re.findall(field, body + delimiter)
        fields += [("", "")] * (max(values) + 1 - len(fields))
        for column, value in values.items():
            spaces, old = fields[column]
            quoted = old.startswith('"') or re.search(f'["\r\n{delimiter}]', value)
            fields[column] = spaces, '"' + value.replace('"', '""') + '"' if quoted else value
        return delimiter.join(map("".join, fields)) + row[len(body) :]


def read_sheet(path: Path, is_header: Callable[[set[str]], bool]) -> Sheet:
    """Bytes that are not UTF-8 are kept as they are, so that they can be written back."""
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror or 'cannot be read'}") from None
    if len(content) > _MOST_BYTES:
        raise UsageError(f"{path}: larger than {_MOST_BYTES // 1024**2} MiB: split it")
    if b"\0" in content:
        raise UsageError(f"{path}: it has NUL bytes, so it is not CSV in UTF-8. Save it as that")
    return Sheet(str(path), content.decode(errors="surrogateescape"), is_header)


def has_undecoded_bytes(text: str) -> bool:
    """Whether the text was read from a file that is not UTF-8."""
    return bool(re.search("[\udc80-\udcff]", text))


def number_in(cell: str) -> float | None:
    """The number in a cell, with either decimal mark, or None if it holds anything else."""
    found = re.fullmatch(r"-?\d+([.,]\d+)?([eE][+-]?\d{1,2})?", _tidy(cell))
    return float(found[0].replace(",", ".")) if found else None


def plain_id(cell: str) -> str:
    """A whole number as it was before a spreadsheet made `11.0` of it."""
    return re.sub(r"^(\d+)[.,]00?$", r"\1", cell)


def _tidy(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).split())


def _find_header(lines: list[str], is_header: Callable[[set[str]], bool]) -> tuple[int, str]:
    """Its line and delimiter. In an unknown language, it is the widest line without numbers."""

    def fitness(candidate: tuple[int, str]) -> tuple[bool, int]:
        line, delimiter = lines[candidate[0]][:_MOST_HEADER_LENGTH], candidate[1]
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        names = {_tidy(cell).casefold() for cell in cells if cell.strip()}
        return is_header(names), 0 if any(name[:1].isdigit() for name in names) else len(names)

    numbers = range(min(len(lines), _MOST_TITLE_LINES + 1))
    return max(((number, delimiter) for number in numbers for delimiter in ",;\t"), key=fitness)
