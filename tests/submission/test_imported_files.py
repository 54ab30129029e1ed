import pytest

from grader.submission.imported_files import imported_by, with_imported

FILES = "a.py b.py lib/__init__.py lib/c.py v1/a.py v1/__init__.py v2/a.py v2/d.py env/numpy.py"


@pytest.mark.parametrize(
    ("path", "code", "found"),
    [
        ("s.py", "\ufeffimport a as b, numpy\r\n", "a.py"),
        ("s.py", "def f():\n    try: import a; import b", "a.py b.py"),
        ("s.py", "import os, \\\n    b", "b.py"),
        ("s.py", "from a import b\n# import b\nprint('import b')", "a.py"),
        ("s.py", "from a import *", "a.py"),
        ("s.py", "from lib import (  # a, b\n    x,\n    c,\n)", "lib/__init__.py lib/c.py"),
        ("s.py", "import v2.d", "v2/d.py"),
        ("v1/s.py", "import a, b, d", "b.py v1/a.py"),
        ("v1/s.py", "from . import a, b", "v1/__init__.py v1/a.py"),
        ("v2/s.py", "from ..a import d", "a.py"),
        ("s.ipynb", "%run -i ./v2/d.py\n%run b", "b.py v2/d.py"),
        ("v1/s.py", "sys.path.append('../v2')\nimport d", "v2/d.py"),
        ("s.py", "from ... import a", ""),
    ],
)
def test_a_file_names_its_modules(path, code, found):
    imported = imported_by(tuple(path.split("/")), code, lambda at: "/".join(at) in FILES.split())
    assert sorted({"/".join(each) for each in imported}) == found.split()


def test_imports_are_followed_round_a_circle_and_only_to_the_limit():
    assert with_imported([0], lambda n: [(n + 1) % 3]) == [0, 1, 2]
    assert len(with_imported([0], lambda n: [n + 1])) == 101
