"""Reads a notebook's script as a list of plain Python statements, without magics or shell lines.

The script has the code cells in order, each under a marker that gives its place among all the
cells. Each top-level piece is parsed on its own, so that a syntax error spoils only itself.
"""

import ast
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from grader.submission.layout import CELL_MARKER
from grader.submission.statements import Statement, as_imported, statements

SHELL = "get_ipython"  # stands for what a magic or a shell line would have given
RUN_FILE = "_run_file_"  # the function that `%run` becomes
RESET = "_reset_"  # and the one for `%reset`
WORD = re.compile(r"\w+")

_MOST_PADDING = 1000
_EXPORTED_MARKER = re.compile(r"^(# %%(?: .*)?|# In\[[ \d]*\]:)$", re.MULTILINE)
_RUNS_ITS_CODE = r"(?:time|capture|prun)\b"
_CELL_MAGIC = re.compile(rf"(?:[ \t]*+(?:#.*)?\n)*[ \t]*%%(?!{_RUNS_ITS_CODE})(\w.*)\n?")
_WRITES_MODULE = re.compile(r"""(?:write)?file[ '",]+(-a |--append )?[ '"]*(?:\./)?(\w+)\.py\b""")
_TIMED = re.compile(r"(\s*+(?:[\w., ]++=\s*)?)%(?:time|prun)\s+(?=[^\s-])")
_RUN = re.compile(
    r"(\s*)(?:%|get_ipython\(\)\.run_line_magic\(')run\b(.*?)([\w/]++(?:\.ipynb\b)?)"
    r"(?:\.py\b|$|(?<=\.ipynb))"
)
_RESET = re.compile(r"(\s*+)%reset(?: +-\w+)* *$")
_MAY_HAVE_MAGIC = re.compile(r"[%!?]|get_ipython")
_MAGIC = re.compile(r"(\s*+)(?:([\w., ]++=)\s*[!%]|[!%?]|[\w.]++\?+\s*$)")
_EXPORTED_MAGIC = re.compile(r"(\s*)get_ipython\(\)\.\w+\((.*)\)\s*$")
_COLAB_CELL = re.compile(r"^(# %%\w.*\n(?:#(?: .*)?(?:\n|$))*)", re.MULTILINE)
_JUPYTEXT = re.compile(r"^# +jupytext:$", re.MULTILINE)
_FIRST_PROMPT = re.compile(r"\s*(?:>>>|In \[\d+\]:)")
_PROMPT = re.compile(r"^\s*(?:>>>|In \[\d+\]:|\.\.\.+:?)[ \t]?")
_TOKEN = re.compile(r"""\\.|\\$|'''|\"\"\"|['"#()\[\]{}]""")
_SURELY_A_START = re.compile(r"(?:def|class|import|from) \w")
_PAGE_BREAK = re.compile(r"^\s*\f")  # Python counts the indent from after it
_STARTS_INDENTED = re.compile(r"(?:[ \t]*+(?:#.*)?\n)*[ \t]+[^\s#]")
_COMMENT_LINE = re.compile(r"(?m)^#.*")
_GOES_ON = re.compile(r"(?:else|elif|except|finally)\b")
_BINDS = re.compile(r"^(?:(?:async +)?def +(\w+)|class +(\w+)|(\w+) *(?::[^=\n]+)?=(?!=))", re.M)


class WrittenModule(NamedTuple):
    """Where `%%writefile` puts a cell's code."""

    module: str
    appends: bool


class CellPiece(NamedTuple):
    """One top-level statement, a few on one line, or all that a cell writes to a file."""

    text: str
    line: int  # of its first line in the script
    cell: int  # the line on which its cell begins. Where no cells are marked, each piece is one
    written: WrittenModule | None = None


@dataclass(eq=False, kw_only=True)
class CellStatement(Statement):
    """A notebook's statement, a piece that Python cannot read, or a cell that writes a module."""

    piece: CellPiece
    error: Exception | None = None  # why it cannot be read
    written_body: Sequence[Statement] = ()

    @property
    def line(self) -> int:
        """The line of the script on which it begins."""
        return getattr(self.node, "lineno", self.piece.line)

    @property
    def code(self) -> Sequence[Statement]:
        """The statements that it gives to be compiled."""
        return [] if self.error else self.written_body if self.piece.written else [self]


def read_notebook(script: str, as_main: bool, line: int = 1) -> list[CellStatement]:
    """Unless the script runs `as_main`, what stands under a main guard is left out."""
    return [each for piece in pieces(script, line) for each in read_piece(piece, as_main)]


def read_piece(piece: CellPiece, as_main: bool) -> list[CellStatement]:
    """For a reader that need not hold a long notebook's statements all at once."""
    try:
        body = _parse(piece)
        found = statements(body if as_main or piece.written else as_imported(body))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        binds = {"".join(groups) for groups in _BINDS.findall(piece.text)}
        reads = set(WORD.findall(piece.text))
        return [CellStatement(ast.Pass(), binds=binds, reads=reads, piece=piece, error=error)]
    if not piece.written:
        return [CellStatement(**vars(each), piece=piece) for each in found]
    (whole,) = statements([ast.If(ast.Constant(True), body, [])])
    whole.binds.add(piece.written.module)
    return [CellStatement(**vars(whole), piece=piece, written_body=found)]


def pieces(script: str, line: int = 1) -> Iterator[CellPiece]:
    """The pieces of one file's script in order, which begins on this line."""
    for text, is_cell in _stretches(script):
        if not (magic := _CELL_MAGIC.match(text)):
            for piece in _split(_dedented(text), line):
                yield piece._replace(cell=line) if is_cell else piece
        elif written := _written(magic[1]):
            yield CellPiece(text[magic.end() :], line + magic[0].count("\n"), line, written)
        line += text.count("\n")


def _parse(piece: CellPiece) -> list[ast.stmt]:
    """The piece's statements, with the script's line numbers. Raises SyntaxError."""
    magic = _EXPORTED_MAGIC.match(piece.text.partition("\n")[0])
    if not magic:
        # Blank lines are the quicker way to number a piece, until there are very many of them.
        shift = piece.line - 1 if piece.line > _MOST_PADDING else 0
        try:
            tree = ast.parse("\n" * (piece.line - 1 - shift) + piece.text + "\n")
        except SyntaxError as error:
            error.lineno = (error.lineno or 1) + shift
            raise
        return (ast.increment_lineno(tree, shift) if shift else tree).body
    # Jupyter exports a cell with a magic as one line, with the code in a string.
    *_options, code = ast.literal_eval(f"({magic[2]},)")
    body = [node for inner in _split(str(code), 1) for node in _parse(inner)]
    for node in (part for top in body for part in ast.walk(top) if hasattr(part, "lineno")):
        vars(node).update(lineno=piece.line, end_lineno=piece.line, col_offset=0, end_col_offset=0)
    return body


def _stretches(script: str) -> Iterator[tuple[str, bool]]:
    """The script's text without its markers, and for each stretch whether it is one cell."""
    if CELL_MARKER.match(script):
        yield from ((cell, True) for cell in CELL_MARKER.split(script)[::2])
    elif "\nAutomatically generated by Colab" in script:  # it turns magics into comments
        for index, text in enumerate(_COLAB_CELL.split(script)):
            comment = r"(?m)^# ?" if index % 2 else r"(?m)^# (?=[ \t]*%(?!%))"
            yield re.sub(comment, "", text), bool(index % 2)
    else:
        if _JUPYTEXT.search(script):  # so does jupytext, which gives a real comment a second `#`
            script = re.sub(r"(?m)^( *)# (?=[%!][A-Za-z])", r"\1", script)
        cells = _EXPORTED_MARKER.split(script)[::2]
        yield from ((cell, index > 0) for index, cell in enumerate(cells))


def _written(magic: str) -> WrittenModule | None:
    found = _WRITES_MODULE.match(magic)
    return found and WrittenModule(found[2], bool(found[1]))


def _dedented(cell: str) -> str:
    """A kernel takes a cell whose code is all indented."""
    return textwrap.dedent(_COMMENT_LINE.sub("", cell)) if _STARTS_INDENTED.match(cell) else cell


def _split(code: str, first_line: int) -> Iterator[CellPiece]:
    lines: list[str] = []
    start, quote, depth = first_line, "", 0
    joined = in_magic = decorated = has_prompts = False
    for number, line in enumerate(code.split("\n"), first_line):
        if has_prompts := has_prompts or (not quote and bool(_FIRST_PROMPT.match(line))):
            line = _PROMPT.sub("", line)
        if in_magic:
            in_magic = line.endswith("\\")
            line = ""
        elif not quote and not joined and (not depth or _SURELY_A_START.match(line)):
            depth = 0  # or a bracket that is never closed would swallow all that follows
            line = _PAGE_BREAK.sub("", line) if "\f" in line else line
            plain = _without_magic(line) if _MAY_HAVE_MAGIC.search(line) else line
            in_magic, line = plain != line and line.endswith("\\") and plain[-1] != "\\", plain
            if line[:1] not in ("", " ", "\t", "#"):
                if not decorated and not _GOES_ON.match(line):
                    yield from _piece(lines, start)
                    lines, start = [], number
                decorated = line.startswith("@")
        lines.append(line)
        quote, depth, joined = _scan(line, quote, depth)
    yield from _piece(lines, start)


def _piece(lines: list[str], start: int) -> Iterator[CellPiece]:
    if any(lines):
        exported = _EXPORTED_MAGIC.match(lines[0])
        yield CellPiece("\n".join(lines), start, start, exported and _written(exported[2][1:]))


def _without_magic(line: str) -> str:
    if timed := _TIMED.match(line):
        return timed[1] + line[timed.end() :]
    if run := _RUN.match(line[:200]):
        return f"{run[1]}{RUN_FILE}({run[3]!r}, {'-i ' in run[2]})"
    if reset := _RESET.match(line):
        return f"{reset[1]}{RESET}()"
    if magic := _MAGIC.match(line):
        return f"{magic[1]}{magic[2]} {SHELL}()" if magic[2] else f"{magic[1]}pass"
    exported = _EXPORTED_MAGIC.match(line)
    if exported and not (re.match(_RUNS_ITS_CODE, exported[2][1:]) or _written(exported[2][1:])):
        return f"{exported[1]}pass"
    if exported and exported[1] and (code := re.fullmatch(r"'time', '([^'\\]*)'", exported[2])):
        return exported[1] + code[1]
    return line


def _scan(line: str, quote: str, depth: int) -> tuple[str, int, bool]:
    """The open quote and bracket depth after a line, and whether a backslash continues it."""
    at = 0
    while found := _TOKEN.search(line, at):
        token, at = found[0], found.end()
        if token == "\\":
            return quote, depth, True
        if quote:
            if token.startswith(quote):
                quote, at = "", found.start() + len(quote)
        elif token == "#":
            break
        elif token[0] in "'\"":
            quote = token
        else:
            depth = max(depth + (token in "([{") - (token in ")]}"), 0)
    return quote if len(quote) == 3 else "", depth, False
