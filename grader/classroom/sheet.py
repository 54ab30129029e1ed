"""A CSV table as a platform or a spreadsheet saved it, of which one column can be rewritten."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Collection
from pathlib import Path

from grader.errors import UsageError

MOST_BYTES = 100 * 1024**2

_BOM = "\ufeff"
_MOST_TITLE_LINES = 50
_MOST_HEADER_LENGTH = 100_000


class Sheet:
    """`rows` are the rows under the header, with their cells tidied for comparing."""

    def __init__(self, path: Path, is_header: Callable[[set[str]], bool]) -> None:
        """`is_header` recognises the header by its lower-case names, under any title."""
        self._path = path
        text = self._read()
        lines = list(io.StringIO(text.removeprefix(_BOM), newline=""))
        csv.field_size_limit(MOST_BYTES)  # Moodle puts a whole online text into one cell
        self.title_lines, self._delimiter = _find_header(lines, is_header)
        records = self._parse(lines)
        above = _BOM * text.startswith(_BOM) + "".join(lines[: self.title_lines])
        self._top, self.titles = above + records[0][0], records[0][1]
        self.header = [title.casefold() for title in self.titles]
        self._raw = [raw for raw, _ in records[1:]]
        self.rows = [cells for _, cells in records[1:]]
        if re.search("[\udc80-\udcff]", records[0][0]) and not is_header(set(self.header)):
            raise self.fault("the header is not UTF-8 text. Save the file as CSV in UTF-8")

    def fault(self, cause: str) -> UsageError:
        """An error that names this file."""
        return UsageError(f"{self._path}: {cause}")

    def _read(self) -> str:
        try:
            with self._path.open("rb") as file:
                content = file.read(MOST_BYTES + 1)
        except OSError as error:
            raise self.fault(error.strerror or "cannot be read") from None
        if len(content) > MOST_BYTES:
            raise self.fault(f"larger than {MOST_BYTES // 1024**2} MiB: split it")
        text = content.decode(errors="surrogateescape")
        if "\0" in text:
            raise self.fault("it has NUL bytes, so it is not CSV in UTF-8. Save it as that")
        if not text.removeprefix(_BOM).strip():
            raise self.fault("the file is empty. Download it again")
        return text

    def _parse(self, lines: list[str]) -> list[tuple[str, list[str]]]:
        """Each record from the header on, as it was written and as cells."""
        table = lines[self.title_lines :]
        reader = csv.reader(table, delimiter=self._delimiter, skipinitialspace=True, strict=True)
        records, done = [], 0
        try:
            for cells in reader:
                records.append(("".join(table[done : reader.line_num]), list(map(_tidy, cells))))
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

    def rewritten(self, column: int, values: dict[int, str]) -> str:
        """The file with these rows' cells replaced, and no other byte changed."""
        # Possessive, or matching would keep a way back for each character of a long cell.
        field = rf'"(?:[^"]++|"")*+"|(?!")[^{self._delimiter}\r\n]*'
        place = re.compile(rf"((?: *+(?:{field}){self._delimiter}){{{column}}} *+)({field})")
        rows = list(self._raw)
        for index, value in values.items():
            found = place.match(rows[index])
            assert found
            quoted = found[2].startswith('"') or self._delimiter in value
            cell = f'"{value}"' if quoted else value
            rows[index] = found[1] + cell + rows[index][found.end() :]
        return self._top + "".join(rows)


def plain_id(cell: str) -> str:
    """A whole number as it was before a spreadsheet made `11.0` of it."""
    return re.sub(r"^(\d+)[.,]00?$", r"\1", cell)


def _tidy(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).split())


def _find_header(lines: list[str], is_header: Callable[[set[str]], bool]) -> tuple[int, str]:
    """Its line and delimiter. In an unknown language, it is the widest line without numbers."""

    def likeness(candidate: tuple[int, str]) -> tuple[bool, int]:
        line, delimiter = lines[candidate[0]][:_MOST_HEADER_LENGTH], candidate[1]
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        names = {_tidy(cell).casefold() for cell in cells if cell.strip()}
        return is_header(names), 0 if any(name[:1].isdigit() for name in names) else len(names)

    numbers = range(min(len(lines), _MOST_TITLE_LINES + 1))
    return max(((number, delimiter) for number in numbers for delimiter in ",;\t"), key=likeness)
