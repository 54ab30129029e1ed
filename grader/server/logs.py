"""The server's log: one JSON object a line on standard error, from libraries too."""

import logging
import sys
import traceback
from contextlib import suppress

import structlog
from structlog.typing import EventDict, Processor

from grader.errors import GraderError

log: structlog.stdlib.BoundLogger = structlog.stdlib.get_logger("grader")


def _describe_error(_logger: object, _method: str, event: EventDict) -> EventDict:
    """An unforeseen error's text might quote a submission, so only its type and place are kept."""
    if info := event.pop("exc_info", None):
        error = sys.exception() if info is True else info[1] if isinstance(info, tuple) else info
        event["error"] = type(error).__name__
        if isinstance(error, GraderError):
            event["cause"] = str(error)
        elif error:
            frames = traceback.extract_tb(error.__traceback__)[-8:]
            event["stack"] = [f"{frame.filename}:{frame.lineno}" for frame in frames]
    return event


class _StandardError:
    """Takes our own lines past `logging`, which would cost several times as much."""

    def info(self, line: str) -> None:
        with suppress(OSError, ValueError):  # a full or closed log must not fail the work
            sys.stderr.write(line + "\n")

    warning = error = exception = info


def configure() -> None:
    """Sends all of this process's logging and warnings to the JSON log."""
    steps: list[Processor] = [
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper("iso", key="time"),
        _describe_error,
        structlog.processors.JSONRenderer(),
    ]
    structlog.configure(
        steps, logger_factory=lambda *_: _StandardError(), cache_logger_on_first_use=True
    )
    formatter, handler = structlog.stdlib.ProcessorFormatter, logging.StreamHandler()
    handler.setFormatter(formatter(processors=[formatter.remove_processors_meta, *steps]))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
