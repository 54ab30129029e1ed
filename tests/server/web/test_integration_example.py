import json
import subprocess
import sys

from tests.helpers import ROOT, SAMPLES
from tests.server.running import TOKEN


def test_the_example_submits_and_gets_a_link_that_opens(embedded):
    script, solution = ROOT / "docs/integration.py", SAMPLES / "plain_loop.py"
    command = [sys.executable, script, embedded.url, "school/7", solution]
    printed = subprocess.check_output(command, env={"GRADER_API_TOKEN": TOKEN}, text=True)
    *lines, link = printed.splitlines()
    assert lines == ["graded 14 of 14", "pick_profile solved"]
    assert "Solved" in embedded.http.get(link).text


def test_the_example_takes_any_exercise_and_a_notebook(embedded, tmp_path):
    cell = {"cell_type": "code", "source": (ROOT / "reference/diagonal_scan.py").read_text()}
    (notebook := tmp_path / "work.ipynb").write_text(json.dumps({"cells": [cell]}))
    command = [sys.executable, ROOT / "docs/integration.py", embedded.url, "school/8", notebook]
    options = {"env": {"GRADER_API_TOKEN": TOKEN}, "text": True, "capture_output": True}
    *_, progress, link = subprocess.run([*command, "diagonal_scan"], **options).stdout.splitlines()
    assert progress == "diagonal_scan solved" and "/exercises/diagonal_scan?" in link
    refused = subprocess.run([*command, "unknown"], **options)
    assert refused.returncode == 1 and refused.stderr.startswith("Refused with 404")
