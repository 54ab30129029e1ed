"""Grades the submission in an autograder's folder. On a fault of ours it writes no results."""

import json
import sys
from pathlib import Path

from grader import i18n
from grader.classroom.batch import allowing_for_own_modules, is_a_grade, unusable
from grader.classroom.inbox.download import open_download
from grader.classroom.inbox.picking import pick
from grader.classroom.inbox.roster import Wanted
from grader.classroom.output.files import whole_text
from grader.engine import Engine
from grader.i18n import _
from grader.render import gradescope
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
    wanted = Wanted.of(exercise)
    picked = pick([entry for entry in entries if not entry.is_folder], wanted)
    if isinstance(picked.chosen, Problem):
        report, note = unusable(exercise, picked.chosen, engine.isolation), picked.note
    else:
        report = engine.grade(exercise.id, picked.chosen.source(), settings["lang"])
        report, note = allowing_for_own_modules(exercise, picked, report)
    notes = [note]
    if not is_a_grade(report):  # Gradescope needs a score to show the student anything
        notes.append(_("This score is not a grade. Submit again, or ask your teacher."))
    results.write(gradescope.render(report, "\n".join(filter(None, notes))))
