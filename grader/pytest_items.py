"""Checks and sample submissions as pytest's tests."""

import os
from collections.abc import Callable, Generator, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from grader import i18n
from grader.authoring.proofs import CannotRun, surprises
from grader.cli.common import exercise_named_by, read_submission
from grader.course import authors_course
from grader.course.format import exercise_files
from grader.course.format.samples import Sample, samples
from grader.engine import Engine
from grader.errors import GraderError
from grader.render import text
from grader.report import CheckResult, Report


class _Test(pytest.Item):
    def __init__(self, *, complaints: Callable[[], list[str]], **options: Any) -> None:
        super().__init__(**options)
        self._complaints = complaints

    def runtest(self) -> None:
        try:
            complaints = self._complaints()
        except CannotRun as reason:
            pytest.skip(str(reason))
        except GraderError as error:
            pytest.exit(f"grader: {error}", error.exit_status)
        if complaints:
            pytest.fail("\n".join(complaints), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


def pytest_ignore_collect(config: pytest.Config) -> bool | None:
    """Ordinary tests run only if they are named, since collecting one runs it unconfined."""
    return None if config.args_source is pytest.Config.ArgsSource.ARGS else True


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    """Adds the checks and the samples to what pytest has collected."""
    report = yield
    if isinstance(collector, pytest.Session):
        option = collector.config.getoption
        try:
            if option("grade"):
                report.result += _checks(collector, option)
            if option("grade_samples"):
                report.result += _samples(collector, option)
        except GraderError as error:
            pytest.exit(f"grader: {error}", error.exit_status)
    return report


def _test(session: pytest.Session, group: str, name: str, work: Callable[[], list[str]]) -> _Test:
    return _Test.from_parent(session, name=name, nodeid=f"{group}::{name}", complaints=work)


def _checks(session: pytest.Session, option: Callable[[str], Any]) -> Iterator[_Test]:
    lang, seed = option("grade_lang") or i18n.locale_language(), os.environ.get("GRADER_SEED")
    with Engine(option("grade_course"), seed, option("grade_isolation")) as engine:
        name, hand_in = option("grade"), read_submission(option("grade"))
        chosen = option("grade_exercise") or exercise_named_by(engine.course, name, hand_in)
        report = engine.grade(chosen, hand_in, lang, filename=name)
    for check in report.checks:
        yield _test(session, option("grade"), check.id, partial(_explanation, report, check, lang))


def _explanation(report: Report, check: CheckResult, lang: str) -> list[str]:
    with i18n.language(lang):
        return text.check_text(report, check).splitlines()


def _cannot_run(missing: list[str]) -> list[str]:
    raise CannotRun(exercise_files.install_advice(missing))


def _samples(session: pytest.Session, option: Callable[[str], Any]) -> Iterator[_Test]:
    engine = Engine(authors_course(option("grade_course")), None, option("grade_isolation"))
    session.config.add_cleanup(engine.close)

    def run(exercise_id: str, sample: Sample) -> list[str]:
        exercise = engine.exercise(exercise_id)
        return surprises(exercise, engine.sandbox, sample)

    for each in [option("grade_exercise")] if option("grade_exercise") else engine.course.ids():
        if not option("grade_exercise") and (missing := engine.course.missing_modules(each)):
            yield _test(session, f"submissions/{each}", "samples", partial(_cannot_run, missing))
            continue
        for sample in samples(engine.course.root, engine.exercise(each)):
            yield _test(
                session, f"submissions/{each}", sample.path.name, partial(run, each, sample)
            )
