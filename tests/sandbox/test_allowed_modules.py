"""An allowed module works whole, however late or slowly it loads."""

import pytest

from grader import Grader
from grader.course.format import author_code
from grader.model import environment
from tests.helpers import solution, unpassed

SAVES_PNG = """
import io
from PIL import Image

def f(x):
    buffer = io.BytesIO()
    Image.new("L", (x, x)).save(buffer, "PNG")
    return Image.open(buffer).size
"""


def test_a_module_can_import_its_own_parts_late(make_course):
    yaml = "{function: f, modules: [PIL.Image, io], checks: [{id: a, cases: [{args: [2]}]}]}"
    with Grader(make_course(yaml, SAVES_PNG)) as grader:
        for kind in ("PNG", "JPEG", "TIFF"):
            assert grader.grade("task", SAVES_PNG.replace("PNG", kind)).status == "passed"


def test_a_slow_import_does_not_count_against_the_time_for_loading(tmp_path, monkeypatch):
    (tmp_path / "slow_library.py").write_text("import time\ntime.sleep(0.8)")
    (tmp_path / "reference").mkdir()
    (path := tmp_path / "reference" / "task.py").write_text("from slow_library import time")
    monkeypatch.syspath_prepend(tmp_path)
    assert (
        "time"
        in author_code.within(
            0.3, tmp_path, lambda: author_code.AuthorModule(path, path.read_bytes())
        ).names
    )


USES = """
q = queue.PriorityQueue(); q.put(2); q.put(1); assert q.get() == 1
assert hashlib.sha256(b"").hexdigest()[:4] == "e3b0" and hashlib.blake2b().digest()
assert hashlib.md5().digest() and hashlib.pbkdf2_hmac("sha1", b"", b"", 1)
assert hmac.digest(b"k", b"", "sha256") and secrets.token_hex(2) and uuid.uuid4()
assert uuid.uuid5(uuid.NAMESPACE_DNS, "a") and base64.b85encode(b"a")
assert [*csv.reader(io.StringIO("a,b"))] == [["a", "b"]] and struct.pack("B", 1)
assert all(m.decompress(m.compress(b"a")) == b"a" for m in (zlib, gzip, bz2, lzma))
assert urllib.parse.urlparse("//a/b").path == "/b" and html.unescape("&lt;") == "<"
assert xml.etree.ElementTree.fromstring("<a/>").tag == "a"
assert xml.dom.minidom.parseString("<a/>").firstChild.tagName == "a"
assert email.message_from_string("A: b")["A"] == "b" and ipaddress.ip_address("::1")
assert ast.literal_eval("[1]") == pickle.loads(pickle.dumps([1])) and calendar.isleap(4)
assert tomllib.loads("a = 1") and shlex.split("a b") and difflib.get_close_matches("a", "a")
assert builtins.len("a") and inspect.signature(len) and colorsys.rgb_to_hsv(1, 0, 0)
with zipfile.ZipFile(io.BytesIO(), "w") as archive: archive.writestr("a", "b")
assert argparse.ArgumentParser().parse_args([]) is not None
"""


def test_every_standard_module_that_only_computes_works(grade):
    imports = "".join(f"import {name}\n" for name in sorted(environment.COMMON | environment.RARE))
    uses = "def use():" + USES.replace("\n", "\n    ") + "\nused = use()"
    report = grade(solution("used", imports + uses))
    assert (report.problem, unpassed(report)) == (None, {})


@pytest.mark.parametrize(
    "line", ["from queue import Queue", "import math, \\\n    queue", "__import__('queue')"]
)
def test_a_rare_module_may_be_imported_in_a_function(grade, line):
    assert unpassed(grade(solution(line + "\nlocals(), 'Queue' in dir() and Queue"))) == {}


@pytest.mark.parametrize("name", ["urllib.request", "http.client", "socket", "threading"])
def test_a_module_that_does_more_is_refused(grade, name):
    source = solution(f"{name}.x", f"import {name}")
    assert grade(source).problem.kind == "import"


def test_only_an_import_asks_for_the_rare_modules():
    assert not environment.may_import_rare("from collections import deque\nqueue = deque()")
