"""The surroundings in which a solution runs."""

from typing import NamedTuple

from grader.model.limits import Limits
from grader.model.modules import DEFAULT_MODULES

RUN_PROGRAM = "_run_program_"  # the function, known to a case's steps, that runs a program's file


class Features(NamedTuple):
    """What a source rule asks: `loops`, `recursion`, or names such as `numpy.convolve`."""

    rule: str  # its id
    forbidden: tuple[str, ...]
    required: tuple[str, ...]


class Environment(NamedTuple):
    """All that a child is told of an exercise before its first case. None of it is secret."""

    names: tuple[str, ...] = ()  # what the solution must define; none if it is a program
    functions: tuple[str, ...] = ()  # those of the names that must be callable
    given: str = ""  # the author's code that runs first in the solution's module
    modules: tuple[str, ...] = ()  # allowed beside the default ones
    limits: Limits = Limits()
    source_rules: tuple[Features, ...] = ()
    shares_file: bool = False  # with other exercises, so it runs as a notebook does
    cut_statements: tuple[tuple[int, str], ...] = ()  # of a notebook, with how each ended a child
    watches_recursion: bool = False  # which slows a solution down, so never in a graded run
    only_compiles: bool = False  # a file that runs in parts: a syntax error in any is raised

    @property
    def packages(self) -> frozenset[str]:
        """The top-level names that a solution may import."""
        return DEFAULT_MODULES | {name.partition(".")[0] for name in self.modules}
