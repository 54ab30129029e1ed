import signal
import subprocess

from tests.helpers import GRADER, RIGHT, cli

PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def test_list_names_each_exercise_in_the_language():
    assert "pick_profile" in cli("list").stdout
    assert "профил" in cli("list", "--lang", "ru").stdout


def test_show_draws_examples_and_checks_from_the_yaml(make_course):
    course = make_course(
        """
        function: f
        checks:
          - {id: one, title: "[red]First", cases: [{args: [41], public: true}, {args: [977]}]}
        """
    )
    (course / "cases/task/statement.md").write_bytes("\ufeffВерните **x**.\r\n".encode())
    shown = cli("show", "--course", course).stdout
    assert all(part in shown for part in ("def f(x):", "Верните x.", ">>> f(41)\n41", "[red]First"))
    assert "977" not in shown


def test_start_writes_a_file_that_loads_and_never_overwrites(tmp_path):
    path = tmp_path / "pick_profile.py"
    assert cli("start", cwd=tmp_path).returncode == 0
    assert cli("check", path).stdout.count("NotImplementedError") < 5
    assert "0 of 14" in cli("check", path).stdout
    path.write_text("my work")
    assert (cli("start", cwd=tmp_path).returncode, path.read_text()) == (2, "my work")


def test_watch_grades_again_after_a_save_by_rename(tmp_path):
    path = tmp_path / "solution.py"
    path.write_text("def f(")
    with subprocess.Popen([*GRADER, "check", path, "--watch"], **PIPES) as watcher:
        scores = (line for line in watcher.stdout if b"Score" in line)
        assert b"0/14" in next(scores)
        assert b"waiting" in watcher.stderr.readline()
        path.unlink()
        (tmp_path / "draft").write_text(RIGHT)
        (tmp_path / "draft").rename(path)
        assert b"14/14" in next(scores)
        assert b"waiting" in watcher.stderr.readline()
        watcher.send_signal(signal.SIGINT)
        assert watcher.wait() == 0
