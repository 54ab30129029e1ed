"""Grades the submission in an autograder's folder. On a fault of ours it writes no results."""

import json
import sys
from functools import cache
from pathlib import Path

from grader import i18n
from grader.classroom.inbox.download import open_download
from grader.classroom.inbox.picking import VersionChooser, shortlist
from grader.classroom.inbox.roster import SolutionMarks, Student
from grader.classroom.output.files import write_whole
from grader.classroom.rows import grade_file, make_row
from grader.engine import Engine
from grader.i18n import _
from grader.render import gradescope

root = Path(sys.argv[1])
settings = json.loads((root / "source/settings.json").read_text(encoding="utf-8"))
with (
    i18n.language(settings["lang"]),
    Engine(root / "source/course", settings["seed"]) as engine,
    open_download(root / "submission") as entries,
):
    exercise = engine.exercise(settings["exercise"])
    result_of = cache(lambda entry: grade_file(engine, exercise.id, entry.source()))
    listed = shortlist(
        [entry for entry in entries if not entry.is_folder], SolutionMarks.of(exercise)
    )
    pick = VersionChooser(exercise).choose(listed, lambda entry: result_of(entry).report)
    row = make_row(Student(""), pick, exercise, engine.isolation, result_of)
    notes = [row.note]
    if not row.graded:  # Gradescope needs a score to show the student anything
        notes.append(_("This score is not a grade. Submit again, or ask your teacher."))
    results = gradescope.render(row.report, "\n".join(filter(None, notes)))
    write_whole(root / "results/results.json", results.encode())
