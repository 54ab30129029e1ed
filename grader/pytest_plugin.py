"""The options of the pytest plugin. Every pytest run loads this, so it imports nothing else."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    """Adds the options that begin with --grade."""
    add = parser.getgroup("grader").addoption
    add("--grade", metavar="FILE", help="report each check of this file, folder or zip as a test")
    add("--grade-samples", action="store_true", help="run the course's sample submissions as tests")
    add("--grade-exercise", metavar="ID", help="the exercise")
    add("--grade-course", metavar="DIR", help="the course folder")
    add("--grade-lang", choices=("en", "ru"), help="the language of messages")
    add("--grade-isolation", choices=("kernel", "process"), default="kernel")


def pytest_configure(config: pytest.Config) -> None:
    """Loads the rest of the plugin only if it is asked for."""
    if config.getoption("grade") or config.getoption("grade_samples"):
        config.pluginmanager.import_plugin("grader.pytest_items")
