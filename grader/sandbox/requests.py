"""Cases in the form in which they are sent to a child."""

from collections.abc import Callable, Container, Iterable
from itertools import groupby
from typing import NamedTuple

from grader.model.case import Case
from grader.model.limits import PRINTED_BYTES
from grader.sandbox.messages import Request, sent


class PackedRequests(NamedTuple):
    """The bytes to send, and for each case the request that it is a part of."""

    parts: list[bytes]  # not joined, so that large values are not held twice
    requests: list[Request]


class Batch:
    """Cases to run in order. Keeping one spares the next submission the work of preparing it.

    `right_value` may give, for a case, an encoded value that is known to pass. A session then does
    not report a case that returns exactly that, in time and with no other effect.
    """

    def __init__(
        self, cases: Iterable[Case], right_value: Callable[[Case], bytes | None] = lambda _: None
    ) -> None:
        self.cases = list(cases)
        # The short cut charges time in full, and a check of speed is charged only a share.
        self.right_values = [right_value(c) if c.time_factor == 1 else None for c in self.cases]
        self.is_public = all(case.public for case in self.cases)
        self.time_factor = max((case.time_factor for case in self.cases), default=1)
        self.originals = {str(f.original) for case in self.cases for f in case.files if f.original}
        self._wires: dict[tuple[int, bool], PackedRequests] = {}

    def rest(self, start: int, abandoned: Container[str]) -> "Batch":
        """The cases from this index on, but for those of the abandoned checks."""
        pairs = zip(self.cases[start:], self.right_values[start:], strict=True)
        kept = [pair for pair in pairs if pair[0].check not in abandoned]
        return Batch((case for case, _ in kept), dict(kept).get)

    def wire(self, reload_every: int, with_text: bool) -> PackedRequests:
        """Neighbours that differ only in their values share one request."""
        if wire := self._wires.get((reload_every, with_text)):
            return wire
        wire = PackedRequests([], [])

        def request_of(numbered: tuple[int, Case]) -> tuple[Request, int]:
            index, case = numbered
            reloads = bool(reload_every) and index % reload_every == 0
            alone = reloads or case.experiment or case.stdin is not None
            return _request(case, reloads, with_text), index if alone else -1

        for (shared, _), group in groupby(enumerate(self.cases), request_of):
            values = [case.pickled for _, case in group]
            request = shared._replace(sizes=tuple(map(len, values)))
            wire.parts.extend((request.header(), *values))
            wire.requests.extend([request] * len(values))
        self._wires[reload_every, with_text] = wire
        return wire


def _request(case: Case, reload: bool, with_text: bool) -> Request:
    compared = case.comparison.printed
    return Request(
        reload=reload,
        drain=case.drains,
        line_by_line=with_text and case.public,
        output_only=compared,
        answer_bytes=case.answer_bytes,
        printed_bytes=case.answer_bytes if compared else PRINTED_BYTES * with_text,
        steps=case.steps.compiled,
        stdin=None if case.stdin is None else case.stdin.encode(errors="replace"),
        experiment=tuple(case.experiment) if case.experiment else None,
        exact_inputs=not case.comparison.arguments,
        files=sent(case.files),
        collects_files=case.comparison.files,
        prints_prompts=case.comparison.prompts,
        recalls=bool(case.steps.recalls),
        raises_late=not case.comparison.equality.python,
    )
