"""A mapping, a folder and a zip all become one text, which reads back as the same files."""

import io
import random
import zipfile

import pytest

from grader.model.environment import SOURCE_BYTES
from grader.report import Problem
from grader.submission.layout import MOST_FILES, files_of, locate
from grader.submission.source import read_folder, read_source
from tests.helpers import write_files
from tests.submission.test_notebooks import notebook

FILES = {"edge.py": "import filters\n", "lib/filters.py": "N = 1"}
LITTER = dict.fromkeys(
    [
        *("__MACOSX/hw/._edge.py", "hw/._edge.py", "hw/.ipynb_checkpoints/a.ipynb", "notes.txt"),
        *("hw/__pycache__/a.py", "hw/.git/a.py", "hw/env/pyvenv.cfg", "hw/env/bin/a.py"),
    ],
    "1 / 0",
)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def texts(source):
    return {file.path: file.text for file in files_of(source)}


def test_litter_and_a_top_folder_change_nothing(tmp_path):
    files = {f"hw/{path}": text for path, text in FILES.items()} | LITTER
    saved = {p.replace("/", "\\"): "\ufeff" + t.replace("\n", "\r\n") for p, t in files.items()}
    assert texts(read_source(files)) == FILES
    assert texts(read_source(zipped(saved), "hw.ZIP")) == FILES
    assert texts(read_source(read_folder(write_files(tmp_path, files)))) == FILES


def test_a_top_folder_that_is_imported_stays():
    files = {"lib/a.py": "from lib.b import g", "lib/b.py": ""}
    assert texts(read_source(files)) == files


def test_one_code_file_is_that_file_alone():
    assert read_source({"hw/a.py": "N = 1"} | LITTER) == "N = 1"
    assert read_source({"a.ipynb": notebook("N")}) == read_source(notebook("N"), "a.ipynb")


def test_the_text_reads_back_whatever_its_files_say():
    whole = read_source(FILES)
    files = {"a.py": whole, "b.py": f"'''\n#{whole}\n'''", "c.py": ""}
    source = read_source(files)
    assert texts(source) == files
    assert read_source(source) == read_source(source.encode()) == source
    assert not files_of(f"N = 1\n{whole}")
    assert not files_of(whole.split("\n")[0] + "\nN = 1")


def test_a_line_is_located_in_its_file_and_cell():
    source = read_source({"a.py": "\nA", "b.ipynb": notebook("", "\nB")})
    places = [locate(source, source.split("\n").index(line) + 1) for line in "AB"]
    assert places == [(2, None, "a.py"), (2, 3, "b.ipynb")]
    assert read_source(texts(source)) == source


def test_no_link_leads_out_of_a_folder(tmp_path):
    write_files(tmp_path, {"hw/a.py": "", "secret/b.py": ""})
    for name, target in {"b.py": "../secret/b.py", "lib": "../secret", "c.py": "c.py"}.items():
        (tmp_path / "hw" / name).symlink_to(target)
    assert [*read_folder(tmp_path / "hw")] == ["a.py"]


REFUSED = {
    "up": ({"../a.py": ""}, "files"),
    "absolute": ({"/a.py": ""}, "files"),
    "line break": ({"a\nb.py": ""}, "files"),
    "twice": ({"a.py": "", "./a.py": ""}, "files"),
    "no code": ({"a.txt": ""}, "files"),
    "many": ({f"a{n}.py": "" for n in range(MOST_FILES + 1)}, "too_large"),
    "long": (dict.fromkeys(["a.py", "b.py"], "#" * (SOURCE_BYTES // 2 + 1)), "too_large"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_odd_or_too_many_files_are_refused(name):
    files, kind = REFUSED[name]
    assert read_source(files).kind == read_source(zipped(files), "a.zip").kind == kind


def test_a_zip_that_cannot_be_read_safely_is_refused():
    locked = bytearray(zipped(FILES))
    locked[locked.index(b"PK\x01\x02") + 8] |= 1
    lying = bytearray(zipped({"a.py": "#" * 10**6}))
    size = lying.index(b"PK\x01\x02") + 24
    lying[size : size + 4] = (10).to_bytes(4, "little")
    for content in (b"", locked, lying, zipped(FILES, zipfile.ZIP_BZIP2)):
        assert read_source(bytes(content), "a.zip").kind == "files"


def test_a_damaged_zip_never_raises():
    draw, whole = random.Random(0), zipped(FILES)
    for _ in range(3000):
        content = bytearray(whole)
        for _ in range(3):
            content[draw.randrange(len(content))] = draw.randrange(256)
        assert isinstance(read_source(bytes(content), "a.zip"), str | Problem)
