"""Stands for `pytest.raises` and `assertRaises`, and then for what they have caught."""

import ast
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from grader.authoring.importing.suites.script import Stop

if TYPE_CHECKING:
    from grader.authoring.importing.suites.tracer import Tracer


class Raises:
    """The tracer takes a `with` of this whole, and gives its body to `run`."""

    def __init__(self, tracer: "Tracer", kind: Any, pattern: Any) -> None:
        self._tracer, self._kind, self._pattern = tracer, kind, pattern

    def run(self, body: list[ast.stmt], operands: Sequence[ast.expr] = ()) -> None:
        """Another solution may raise in a later statement, so all of them are one step."""
        tracer, script = self._tracer, self._tracer.script
        kind = ast.unparse(tracer.embedder.embed(self._kind))
        is_declarable = kind.isidentifier() and kind not in script.provided
        node = ast.If(ast.Constant(True), body, []) if body[1:] else body[0]
        try:
            tracer.step(node, operands, raises=kind if is_declarable else "BaseException")
        except BaseException as error:
            if isinstance(error, Stop) or not isinstance(error, eval(kind, script.names)):
                raise
        else:
            tracer.surroundings.error = AssertionError(f"nothing raises {kind}")
            raise tracer.surroundings.error
        self.value = self.exception = tracer.step(ast.Call(ast.Name("raised"), [], []), [])
        script.labels[self.value.name] = "error"
        tracer.assertions += 1
        if not is_declarable:
            tracer.check(tracer.calls.as_step(isinstance, [self.value, self._kind], {}))
        self.type = tracer.calls.as_step(type, [self.value], {})
        if self._pattern is not None:
            self.match(self._pattern)

    def match(self, pattern: Any) -> None:
        """As pytest's."""
        self._tracer.stand_ins.assertRegex(
            self._tracer.calls.as_step(str, [self.value], {}), pattern
        )

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        self._tracer.script.refuse(f"it uses `{name}` of what `raises` gives: use its exception")


def raises(tracer: "Tracer", kind: Any, /, *call: Any, match: Any = None, **named: Any) -> Raises:
    """For a `with`, or with a function to call and its arguments."""
    made = Raises(tracer, kind, match)
    if "check" in named and not call:
        tracer.script.refuse("it gives `raises` a `check`: assert on the exception instead")
    if call:
        function, *arguments = (tracer.embedder.embed(each, True) for each in call)
        keywords = [ast.keyword(k, tracer.embedder.embed(v, True)) for k, v in named.items()]
        made.run([ast.Expr(ast.Call(function, arguments, keywords))], [function])
    return made


def raises_with_text(tracer: "Tracer", kind: Any, text: Any, /, *call: Any, **named: Any) -> Raises:
    """As `assertRaisesRegex`."""
    return raises(tracer, kind, *call, match=text, **named)
