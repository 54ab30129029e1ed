"""What names reach."""

import ast

from grader.submission.statements import NameGraph, dependencies, statements


def test_names_are_followed_both_ways_and_round_a_cycle():
    code = "def f(x): return g(x)\ndef g(y): return f(T)\nT = [K]\nother = K"
    graph = dependencies(statements(ast.parse(code).body))
    assert graph.reached_from(["f"]) == {"f", "g", "T", "K"}
    assert graph.leading_to(["T"]) == {"f", "g", "T"}


def test_a_link_is_crossed_once_however_many_names_lead_into_it():
    crossings = []

    class Ends(list):
        def __iter__(self):
            crossings.append(self)
            return super().__iter__()

    starts = [f"name{n}" for n in range(100)]
    assert NameGraph([(starts, Ends(["end"]))]).reached_from(starts) == {*starts, "end"}
    assert len(crossings) == 1


def test_a_name_that_was_built_with_no_context_is_read():
    (found,) = statements([ast.Expr(ast.Name("total"))])
    assert (found.reads, found.binds) == ({"total"}, set())
