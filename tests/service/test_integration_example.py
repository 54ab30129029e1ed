import subprocess
import sys

from tests.helpers import ROOT, SAMPLES
from tests.service.running import TOKEN


def test_the_example_submits_and_gets_a_link_that_opens(embedded):
    script, solution = ROOT / "docs/integration.py", SAMPLES / "plain_loop.py"
    command = [sys.executable, script, embedded.url, "school/7", solution]
    printed = subprocess.check_output(command, env={"GRADER_API_TOKEN": TOKEN}, text=True)
    *lines, link = printed.splitlines()
    assert lines == ["graded 14 of 14", "pick_profile solved"]
    assert "Solved" in embedded.http.get(link).text
