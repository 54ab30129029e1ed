import pytest

from tests.helpers import RIGHT, slow_among

REJECTED = {
    "syntax": ("x = 1\ndef f(:\n", "syntax", 2, "SyntaxError"),
    "compiler's syntax": ("\n\nreturn 1", "syntax", 3, "outside function"),
    "mixed indent": ("if 1:\n\tx = 1\n        y = 2", "syntax", 3, "TabError"),
    "cp1251": ("x = 1\n\n\n# привет\n".encode("cp1251"), "encoding", 4, "Save it as UTF-8"),
    "cp1251 at once": ("# привет\n".encode("cp1251"), "encoding", 1, "Save it as UTF-8"),
    "utf-16": (RIGHT.encode("utf-16"), "encoding", 1, "UTF-8"),
    "utf-16 without a mark": (RIGHT.encode("utf-16-le"), "encoding", 1, "UTF-8"),
    "surrogate": ("\nx = '\ud800'", "encoding", 2, "UTF-8"),
    "unknown coding": (b"# coding: nope\n\xff", "encoding", 2, "UTF-8"),
    "binary coding": (b"# coding: zlib\n\xff", "encoding", 2, "UTF-8"),
    "slow coding, respelt": (b"#!python\n# coding=_PunyCode_ -aa\n\xff", "encoding", 1, "UTF-8"),
    "slow coding": (b"# coding: punycode\n-" + b"a" * 250000 + b"\xff", "encoding", 1, "UTF-8"),
    "NUL": ("x = 1\ny = 2\0", "encoding", 2, "NUL character"),
    "own file": ("from helpers import f", "import", 1, "handed in together"),
    "no colon": ("if 1\n    pass", "syntax", 1, "expects a colon"),
    "newer library": ("from itertools import newer", "exception", 1, "graded with Python 3."),
    "huge number": ("x = " + "9" * 5000, "syntax", 1, "too many digits"),
    "import": ("import math\nimport os.path", "import", 2, "only compute"),
    "relative import": ("from . import x", "import", 1, "Allowed"),
    "input": ("\nn = int(input())", "input", 2, "input()"),
    "stdin": ("import sys\nsys.stdin.read()", "input", 2, "input()"),
    "exit": (RIGHT + "exit(0)", "exit", RIGHT.count("\n") + 1, "exit()"),
    "exception": ("def g():\n    1 / 0\ng()", "exception", 2, "ZeroDivisionError"),
    "open": ("open('x')", "forbidden", 1, "`open`"),
    "introspection": ("\nobject.__subclasses__()", "forbidden", 2, "__subclasses__"),
    "in a function": ("def pick_profile(p, s):\n    p.__ｃode__", "forbidden", 2, "__code__"),
    "getattr": ("getattr(getattr, '__glo' + 'bals__')", "forbidden", 1, "__globals__"),
    "loop": ("x = 1\nwhile True: x = 2", "timeout", 2, "being loaded"),
    "memory": ("x = bytes(2**31)", "memory", 1, "256 MiB"),
    "oversized": ("#" * 262145, "too_large", None, "256 KiB"),
    "oversized in bytes": ("#" + "я" * 140000, "too_large", None, "256 KiB"),
    "a name that is None": (
        "Ｎｏｎｅ = 1\nassert pick_profile\ndef pick_profile(a, b): 0",
        "syntax",
        None,
        "None",
    ),
    "brackets": ("x = " + "(" * 5000 + ")" * 5000, "too_deep", 1, "nested too deeply"),
    "operators": ("x = " + "-" * 100000 + "1", "too_deep", None, "nested too deeply"),
    "chain": ("x = 1" + "+1" * 100000, "too_deep", None, "nested too deeply"),
    "empty": ("", "missing_function", None, "def pick_profile(profiles, shape):"),
    "camel case": ("\ndef pickProfile(p, s): pass", "missing_function", 2, "pickProfile"),
    "look-alike": ("def рiсk_рrоfilе(p, s): pass", "missing_function", 1, "Cyrillic letter “с”"),
    "method": ("class S:\n    def pick_profile(self): pass", "missing_function", 2, "top level"),
    "not a function": ("pick_profile = 1", "missing_function", None, "does not define"),
    "curly quote": ("x = “a”", "syntax", 1, 'curly quote (“ U+201C). Replace it with "'),
    "curly closing quote": ("x = 'a’", "syntax", 1, "curly quote (’ U+2019). Replace it with '"),
    "no-break space": ("x =\xa01", "syntax", 1, "no-break space (U+00A0). Replace it with an"),
    "long dash": ("x = 2 — 1", "syntax", 1, "long dash (— U+2014). Replace it with -"),
}


@pytest.mark.parametrize("name", slow_among(REJECTED, "loop"))
def test_a_file_that_cannot_load_is_rejected_with_its_cause(grade, name):
    source, kind, line, words = REJECTED[name]
    report = grade(source)
    assert (report.status, report.score, report.max_score) == ("rejected", 0, 14)
    assert (report.problem.kind, report.problem.line) == (kind, line)
    assert words in report.problem.message
    assert all(check.verdict == "not_run" and check.message for check in report.checks)
