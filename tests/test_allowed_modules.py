"""An allowed module works whole, however late or slowly it loads."""

from grader import Grader
from grader.course import author_code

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
