"""Work that was sent in an awkward form is graded or left for the teacher, and never zeroed."""

import csv
import io
import json

import pytest

from tests.classroom.test_batch import WRONG
from tests.classroom.test_download import chosen, picks_in, zipped
from tests.helpers import RIGHT, cli, slow, solution

BIG = "#" * 300_000


def zip_of(files):
    return zipped(io.BytesIO(), files).getvalue()


def test_what_could_not_be_graded_is_left_with_its_cause(tmp_path):
    helpers = {"helpers.py": "def f(): pass"}
    work = {
        "cp1251": ({"s.py": f"# Решение\n{RIGHT}".encode("cp1251")}, "encoding"),
        "utf16": ({"s.py": RIGHT.encode("utf-16"), **helpers}, "encoding"),
        "huge": ({"s.py": RIGHT + "#" * 10**7}, "too_large"),
        "notebook": ({"s.ipynb": "", **helpers}, "notebook"),
        "guarded": (
            {"s.py": f"{WRONG}\nif __name__ == '__main__': import helpers; helpers.f()", **helpers},
            None,
        ),
        "bulky": ({"s.py": solution("f()", "from big import f"), "big.py": BIG}, "too_large"),
        "tested": ({"s.py": f"import data\n{WRONG}\ndef test(): assert data.x"}, None),
        "library": ({"s.py": solution("import numpy; numpy.f()")}, None),
        "rtf": ({"s.py": "{\\rtf1\\ansi def pick_profile(a, b):}"}, "no_file"),
        "renamed": ({"s.py": '{\n "cells": ["def pick_profile(a, b):"]}'}, "no_file"),
        "zipped": ({"hw.zip": zip_of({"hw/s.py": RIGHT, "__MACOSX/._s.py": ""})}, None),
    }
    files = {
        f"{name}_{number}_assignsubmission_file/{file}": content
        for number, (name, (own, _)) in enumerate(work.items())
        for file, content in own.items()
    }
    rows = "".join(f"Participant {number},{name},\n" for number, name in enumerate(work))
    (tmp_path / "book.csv").write_text(f"Identifier,Full name,Grade\n{rows}")
    options = ["--format", "jsonl", "--gradebook", "book.csv", "--feedback", "notes"]
    done = cli("batch", zipped(tmp_path / "c.zip", files), *options, cwd=tmp_path)
    lines = {line["student"]: line for line in map(json.loads, done.stdout.splitlines())}
    book = csv.DictReader((tmp_path / "book-graded.csv").read_text().splitlines())
    grades = {row["Full name"]: row["Grade"] for row in book}
    for name, (_, kind) in work.items():
        assert (lines[name]["problem"] or {}).get("kind") == kind, name
        assert lines[name]["graded"] == bool(grades[name]) == (kind is None), name
    assert grades["zipped"] == "14.00"
    assert "cp1251: not graded (The file is not UTF-8" in done.stderr
    feedback = " ".join((tmp_path / "notes/bulky.txt").read_text().split())
    assert "256 KiB of code" in feedback
    assert "not a grade" in feedback


@pytest.mark.slow
def test_a_bad_inner_zip_costs_only_its_own_row(tmp_path):
    nested = [zip_of({"s.py": RIGHT})]
    for _ in range(3):
        nested.append(zip_of({"more.zip": nested[-1]}))
    files = {
        "three/hw.zip": nested[2],
        "four/hw.zip": nested[3],
        "bomb/hw.zip": zip_of({"more.zip": bytes(129 * 1024**2)}),
        "data/hw.zip": zip_of({"s.py": RIGHT, "data.bin": bytes(129 * 1024**2)}),
        "cut/hw.zip": nested[0][:-30],
    }
    picks, _ = picks_in(zipped(tmp_path / "c.zip", files))
    found = {name: pick.chosen for name, pick in picks.items()}
    assert found["three"].source() == found["data"].source() == RIGHT.encode()
    assert "past the limits" in found["four"].message
    assert "past the limits" in found["bomb"].message
    assert "damaged" in found["cut"].message


def test_a_folder_may_hold_a_zip_for_each_student(tmp_path):
    files = {f"hw/{name}.zip": zip_of({"s.py": RIGHT}) for name in "ab"}
    assert chosen(zipped(tmp_path / "c.zip", files)) == {"a": "s.py", "b": "s.py"}


def test_a_blackboard_receipt_tells_the_username(tmp_path):
    start = "HW 1_j_doe_attempt_2026-03-01-10-11-12"
    files = {f"{start}.txt": "Name: Jane Doe (j_doe)\r\nAssignment: HW 1", f"{start}_s.py": RIGHT}
    assert chosen(zipped(tmp_path / "c.zip", files)) == {"j_doe": f"{start}_s.py"}


@pytest.mark.parametrize(
    "output", [["--feedback", "notes"], slow(["--gradebook", "book.csv"]), ["--output", "out.csv"]]
)
def test_only_the_same_exercise_replaces_an_output(tmp_path, output):
    (tmp_path / "book.csv").write_text("Identifier,Grade\nParticipant 1,\n")
    zipped(tmp_path / "c.zip", {"A_1_assignsubmission_file/s.py": RIGHT})

    def batch(exercise):
        return cli("batch", "c.zip", "--exercise", exercise, *output, cwd=tmp_path)

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    assert [batch("pick_profile").returncode for _ in range(2)] == [0, 0]
    before = contents()
    assert "holds the results of pick_profile" in batch("make_batches").stderr
    assert contents() == before
