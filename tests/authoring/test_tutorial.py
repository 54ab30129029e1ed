"""Follows docs/authoring.md as it is written."""

import csv
import re
import shlex
import subprocess

import pytest

from tests.helpers import ROOT, cli, write_files

PAGE = (ROOT / "docs/authoring.md").read_text(encoding="utf-8")
BLOCK = re.compile(r"(?:`([\w/.]+)`)?:\n\n```(\w+)\n(.*?)```", re.DOTALL)


@pytest.mark.slow
def test_it_grades_a_class_and_ends_in_a_sound_exercise(tmp_path):
    for name, kind, text in BLOCK.findall(PAGE):
        if name:
            write_files(tmp_path, {name: text})
        elif kind == "text":
            shown = cli("verify", cwd=tmp_path).stdout
            assert [line for line in text.splitlines() if line.strip() not in shown] == []
        for command, *arguments in map(shlex.split, text.splitlines()) if kind == "sh" else ():
            if command == "grader":
                assert cli(*arguments, cwd=tmp_path).returncode == 0
            else:
                subprocess.run([command, *arguments], cwd=tmp_path, check=True)
    (row,) = csv.DictReader((tmp_path / "grades.csv").read_text("utf-8-sig").splitlines())
    assert (row["student"], row["score"], row["max_score"]) == ("anna", "1", "2")
    assert any((tmp_path / "feedback").iterdir())
    assert "longest_run is sound" in cli("verify", cwd=tmp_path).stdout
