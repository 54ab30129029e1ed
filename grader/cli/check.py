"""`grader check`."""

import json
import sys
from argparse import Namespace
from pathlib import Path

from grader.cli.common import open_engine, write_utf8
from grader.engine import Engine
from grader.errors import UsageError
from grader.i18n import _, current_language
from grader.limits import SOURCE_BYTES


def run(options: Namespace) -> int:
    source = read_submission(options.file)
    with open_engine(options, own_code=True) as engine:
        return _check(engine, source, options)


def read_submission(name: str) -> bytes:
    """One byte past the limit is enough to refuse a file."""
    try:
        if name == "-":
            return sys.stdin.buffer.read(SOURCE_BYTES + 1)
        with Path(name).open("rb") as file:
            return file.read(SOURCE_BYTES + 1)
    except FileNotFoundError:
        raise UsageError(_("There is no file {name}.").format(name=name)) from None
    except OSError as error:
        message = _("Cannot read {name}: {reason}.")
        raise UsageError(message.format(name=name, reason=error.strerror)) from None


def _check(engine: Engine, source: bytes, options: Namespace) -> int:
    from grader.formats import text

    report = engine.grade(options.exercise, source, current_language(), options.staff)
    if options.format == "json":
        write_utf8(json.dumps(report.to_dict(), ensure_ascii=False, indent=2) + "\n")
    else:
        sys.stdout.write(text.render(report, text.Style.of(sys.stdout)))
    return 0 if report.status == "passed" else 1
