"""CSV that a spreadsheet opens as it was meant: in UTF-8, with numbers, and with no formulas."""

import csv
import re
from collections.abc import Callable, Iterable
from typing import TextIO

from grader.escaping import one_line

Cell = str | int | float

# Also after a separator, where a spreadsheet that expects another one would begin a cell.
_FORMULA = re.compile(r"""(^|[;,])(?=[\s"]*[=+\-@＝＋－＠])""")


def sheet_writer(out: TextIO, delimiter: str) -> Callable[[Iterable[Cell]], object]:
    """Begins the file, and returns a writer of its rows."""
    out.write("\ufeff")  # without it, Excel does not read UTF-8
    table = csv.writer(out, delimiter=delimiter)
    # Where Excel separates with semicolons, it reads 2.5 as a date.
    point = "," if delimiter == ";" else "."

    def written(cell: Cell) -> str:
        if isinstance(cell, str):
            return _FORMULA.sub(r"\1'", one_line(cell))
        return str(cell).replace(".", point)

    return lambda cells: table.writerow(map(written, cells))
