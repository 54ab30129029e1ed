import json
import os
import pty
import subprocess

import pytest

from tests.helpers import GRADER, RIGHT, SAMPLES, cli, cli_in_new_process, sample


def test_json_is_the_librarys_report(grade):
    done = cli_in_new_process("check", SAMPLES / "squared_distance.py", "--format", "json")
    report = json.loads(done.stdout)
    assert done.returncode == 1
    assert report == grade(sample("squared_distance")).to_dict()
    assert report.items() >= {"schema": 1, "status": "failed", "isolation": "kernel"}.items()


def test_a_pipe_gets_a_plain_table_of_14_verdicts():
    done = cli_in_new_process("check", "-", stdin=RIGHT)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("✓ passed") == 14
    assert "\x1b" not in done.stdout


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_asked_not_to(no_color, coloured):
    terminal, screen = pty.openpty()
    environment = {**os.environ, "NO_COLOR": no_color, "TERM": "xterm"}
    subprocess.run([*GRADER, "check", "-"], input=RIGHT.encode(), stdout=screen, env=environment)
    shown = os.read(terminal, 65536)
    os.close(terminal)
    os.close(screen)
    assert b"answer_format" in shown
    assert (b"\x1b[32m" in shown) is coloured


def test_the_seed_changes_its_fingerprint_and_is_not_shown():
    plain, private = (
        cli("check", "-", "--format", "json", stdin=RIGHT, env={"GRADER_SEED": seed}).stdout
        for seed in ("", "top secret")
    )
    before, after = (json.loads(each)["fingerprints"] for each in (plain, private))
    assert (before["exercise"] == after["exercise"], before["seed"] == after["seed"]) == (
        True,
        False,
    )
    assert "top secret" not in private


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["check", "missing.py"], "no file missing.py"),
        (["check", "/dev/null/a.py"], "Cannot read"),
        (["check", "-", "--exercise", "nope"], "pick_profile"),
        (["check", "-", "--course", "/dev"], "not a course"),
        (["check"], "FILE"),
    ],
)
def test_wrong_usage_is_status_2(arguments, words):
    done = cli(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr


def test_an_endless_file_is_refused():
    done = cli("check", "/dev/zero")
    assert (done.returncode, "larger than 256 KiB" in done.stdout) == (1, True)


def test_doctor_finds_every_protection():
    done = cli("doctor")
    assert (done.returncode, done.stdout.count("✓"), done.stdout.count("✗")) == (0, 10, 0)


def test_a_renamed_starter_notebook_is_still_graded_as_its_exercise(tmp_path):
    path = tmp_path / "Untitled3.ipynb"
    assert cli("start", "make_batches", "--output", path).returncode == 0
    assert json.loads(cli("check", path, "--format", "json").stdout)["exercise"] == "make_batches"
