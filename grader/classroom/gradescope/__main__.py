"""Grades the submission in an autograder's folder. On a fault of ours it writes no results."""

import json
import sys
from pathlib import Path

from grader import i18n
from grader.classroom.batch import unusable
from grader.classroom.download import open_download
from grader.classroom.outputs import whole_text
from grader.classroom.picking import pick
from grader.engine import Engine
from grader.formats import gradescope
from grader.report import Problem

root = Path(sys.argv[1])
settings = json.loads((root / "source/settings.json").read_text(encoding="utf-8"))
with (
    i18n.language(settings["lang"]),
    Engine(root / "source/course", settings["seed"]) as engine,
    open_download(root / "submission") as entries,
    whole_text(root / "results/results.json") as results,
):
    exercise = engine.exercise(settings["exercise"])
    chosen, note = pick([entry for entry in entries if not entry.is_folder], exercise.function)
    if isinstance(chosen, Problem):
        report = unusable(exercise, chosen, engine.isolation)
    else:
        assert chosen.read
        report = engine.grade(exercise.id, chosen.read(), settings["lang"])
    results.write(gradescope.render(report, note))
