"""`grader try`."""

import sys
from argparse import Namespace

from grader.cli.check import read_submission
from grader.cli.common import open_engine
from grader.grading.trying import MOST_CHARACTERS
from grader.i18n import _, current_language
from grader.render.text import BOLD, RED, Style, problem_text


def run(options: Namespace) -> int:
    """Ends with 1 if the file does not load or a step fails."""
    source, style = read_submission(options.file), Style.of(sys.stdout)
    code = sys.stdin.read(MOST_CHARACTERS + 1) if options.code == "-" else options.code
    with open_engine(options, own_code=True) as engine:
        chosen = options.exercise or engine.course.named_by(options.file)
        tryout = engine.try_steps(chosen, source, code, current_language(), options.file)
    lines = problem_text(tryout.problem, style) if tryout.problem else []
    for step in tryout.steps:
        lines.append(style.paint(">>> " + step.code.replace("\n", "\n... "), BOLD))
        lines += step.printed.splitlines()
        if step.error:
            lines += [*step.traceback.splitlines(), style.paint(step.error, RED)]
        elif step.value is not None:
            lines.append(step.value)
        for name, value in step.changed.items():
            lines.append("# " + _("Afterwards, {name} is {value}").format(name=name, value=value))
    print("\n".join(lines))
    return 1 if tryout.problem or any(step.error for step in tryout.steps) else 0
