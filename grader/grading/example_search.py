"""Finds an example for each failed check, by a second run on cases that may be shown."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from weakref import WeakKeyDictionary

from grader.feedback import Cause, Explanation, explanations
from grader.feedback.examples import case_source
from grader.feedback.pictures import tiny_images
from grader.judge.comparator import compare
from grader.judge.verdicts import COSTLY, WRONG, CaseVerdict, VerdictTally, faults, judge
from grader.model.case import Case, as_shown
from grader.model.exercise import CaseCheck, Check, Exercise, FormatRule, Mistake, Rule
from grader.model.observation import TIMEOUTS, Ending, Observation
from grader.model.values.comparing import identity
from grader.report import Verdict
from grader.sandbox.session import Session

Failures = dict[Check, tuple[Case, Observation]]  # a run that counts against each check

_FIRST_FEW = 6  # most mistakes show on the first few cases, and then the rest need not run

# Weak, so that a server can forget an exercise that it has replaced.
_orders: WeakKeyDictionary[Case, tuple[int, int]] = WeakKeyDictionary()
_sorted_pools: WeakKeyDictionary[Exercise, dict[CaseCheck, list[Case]]] = WeakKeyDictionary()
_failed: WeakKeyDictionary[Exercise, dict[Mistake, frozenset[CaseCheck]]] = WeakKeyDictionary()


def _order(case: Case) -> tuple[int, int]:
    """The best example is the smallest of those whose pictures can be seen."""
    if case not in _orders:
        _orders[case] = tiny_images(case), case.size
    return _orders[case]


class ExampleSearch:
    """Of the graded run it knows the verdicts and the failures of public cases, and nothing else.

    Its session is a new one, whose child has seen no hidden case.
    """

    def __init__(
        self,
        exercise: Exercise,
        session: Session,
        tally: VerdictTally,
        public: Failures,
        loading_seconds: float,
    ) -> None:
        self._exercise, self._session, self._blocked = exercise, session, tally.blocked()
        self._public = {check: run for check, run in public.items() if check not in self._blocked}
        self._verdicts, self._worst_case = tally.verdicts(), tally.worst_case
        self._broken_rules = [rule for rule in exercise.rules if self._verdicts[rule] in WRONG]
        self._filled_disk = tally.filled_disk
        self._seen: dict[Case, Observation] = {}  # the pools' cases, in the order in which they ran
        self._best: Failures = {}
        self._ranks: dict[Check, tuple[bool, int, int]] = {}  # of the best; see `_consider`
        self._suspects: dict[Case, list[Mistake]] = {}
        self._has_seen_enough = False
        self._seconds_left = exercise.limits.total_seconds / 4  # the rest is to run examples alone
        self._runs = count()
        self._loads_slowly = loading_seconds >= exercise.limits.call_seconds / 4

    def explain(self) -> dict[Check, Explanation]:
        """An explanation for each failed check that can be given one."""
        failed = (check for check in self._exercise.checks if check in self._worst_case)
        wrong = [check for check in failed if self._verdicts[check] in WRONG]
        self._search_pools(wrong)
        found = self._confirmed(self._best, [*self._seen])
        if all(each.cause is not Cause.STATE for each in found.values()):
            found = self._with_causes_named(found)
        found |= self._from_public_cases([check for check in self._public if check not in found])
        found |= self._one_costly()
        found |= self._state_on_hidden([check for check in wrong if check not in found])
        for check in wrong:
            if check not in found and self._worst_case[check].public:
                found[check] = explanations.of_unrepeated_failure()
        for check in self._filled_disk - found.keys():
            if self._verdicts[check] == "memory":
                found[check] = explanations.of_full_disk(self._exercise)
        return found

    # Searching the pools

    def _search_pools(self, wrong: list[Check]) -> None:
        """Runs the start of each pool, and the rest where an example or a mistake needs it."""
        rules = [check for check in wrong if isinstance(check, Rule)]  # any case may break one
        cheap = [c for c in self._exercise.case_checks if self._verdicts[c] in ("passed", *WRONG)]
        first = [check for check in cheap if rules or check in wrong]
        self._search(case for check in first for case in self._pool(check)[:_FIRST_FEW])
        everywhere = any(rule not in self._best for rule in rules)
        suspects = self._suspected_mistakes(self._best)
        unsettled = [check for check in wrong if check not in self._best or suspects[check]]
        rest = [check for check in cheap if everywhere or check in unsettled]
        self._search(case for check in rest for case in self._pool(check)[_FIRST_FEW:])

    def _pool(self, check: CaseCheck) -> list[Case]:
        pools = _sorted_pools.setdefault(self._exercise, {})
        if check not in pools:
            pools[check] = sorted(self._exercise.pool(check), key=_order)
        return pools[check]

    def _search(self, cases: Iterable[Case]) -> None:
        if self._has_seen_enough:
            return
        for case, observation in self._session.run_public(cases):
            self._seen[case] = observation
            judged = self._consider(case, observation)
            self._seconds_left -= observation.seconds
            # One answer that costs much time or memory is enough to hold.
            is_late = self._best and self._seconds_left < 0
            if is_late or judged.is_bulky or observation.last.ending in TIMEOUTS:
                self._has_seen_enough = True
                return

    def _consider(self, case: Case, observation: Observation) -> CaseVerdict:
        """Keeps each check's best failure: one that fails as the check did, then by `_order`."""
        ranks = self._ranks
        rules = (r for r in self._broken_rules if r not in ranks or ranks[r][1:] > _order(case))
        judged = judge(case, observation, rules)
        for check, verdict in faults(self._exercise, case, judged):
            cuts = case.hidden_cuts
            if cuts and explanations.last_shown_step(check, case, observation)[0] in cuts:
                continue  # cut short there, the example would be a hidden case
            graded = self._verdicts[check]
            rank = (verdict != graded, *_order(case))
            is_relevant = verdict == graded or (verdict in WRONG and graded in WRONG)
            if is_relevant and (check not in ranks or rank < ranks[check]):
                self._best[check], ranks[check] = (case, observation), rank
        return judged

    def _one_costly(self) -> dict[Check, Explanation]:
        """Running out of time or memory is slow, so at most one such check is run again."""
        costly = [c for c in self._exercise.case_checks if self._verdicts[c] in COSTLY]
        if not costly:
            return {}
        check: CaseCheck = min(costly, key=self._public.__contains__)
        self._search(self._exercise.pool(check))
        failure = self._best.get(check)
        return self._confirmed({check: failure}, [*self._seen]) if failure else {}

    # Making sure that an example reproduces

    def _confirmed(self, failures: Failures, order: list[Case]) -> dict[Check, Explanation]:
        """An example must go wrong when it is pasted and run, so each is tried as it is shown.

        `order` has the cases of the run in which the failures were seen.
        """
        shown = as_shown(case for case, _seen in failures.values())
        # The first case ran alone. To end a child again is slow, and seldom shows anything new.
        alone = {
            case: seen
            for case, seen in failures.values()
            if (seen.is_fatal or case is order[0]) and shown.get(case) is case
        }
        again = [case for case in shown if case not in alone]
        alone |= zip(again, self._run_afresh([shown[case] for case in again], 1), strict=False)
        found, spoilt = {}, {}
        for check, (case, _seen) in failures.items():
            if case in alone and self._fails(check, shown[case], alone[case]):
                found[check] = self._explained(check, shown[case], alone[case])
            elif case in alone:
                spoilt[check] = case
        return found | self._state_on_public(spoilt, order)

    def _from_public_cases(self, checks: list[Check]) -> dict[Check, Explanation]:
        """For checks whose pools gave nothing, the graded run's own failures are tried."""
        unshown, failures = {}, {}
        for check in checks:
            case, seen = self._public[check]
            if judge(case, seen).verdict in COSTLY and as_shown([case]).get(case) is not case:
                # It would have to run again with less setup, and that is slow.
                unshown[check] = replace(self._explained(check, case, seen), example=None)
            else:
                failures[check] = case, seen
        return unshown | self._confirmed(failures, [c for c in self._exercise.cases if c.public])

    def _run_afresh(self, cases: Sequence[Case], reload_every: int) -> list[Observation]:
        """Runs cases, with the module loaded anew for every few, until one ends the child."""
        # A session skips the rest of a check that has ended a child, and these are in none.
        apart = [replace(case, check=f"{case.check} {next(self._runs)}") for case in cases]
        observations = []
        for _case, observation in self._in_new_loads(apart, reload_every):
            if observation.last.ending is not Ending.BUDGET:  # the search's time, not the case's
                observations.append(observation)
            if observation.is_fatal:
                break
        return observations

    def _in_new_loads(self, cases: list[Case], every: int) -> Iterator[tuple[Case, Observation]]:
        """To load again in one child is quicker, unless the file itself is slow to load."""
        if not self._loads_slowly:
            yield from self._session.run_public(cases, every)
            return
        for start in range(0, len(cases), every):
            self._session.stop()
            yield from self._session.run_public(cases[start : start + every])

    def _fails(self, check: Check, case: Case, observation: Observation) -> bool:
        judged = judge(case, observation, self._exercise.rules)
        return any(failed is check for failed, _verdict in faults(self._exercise, case, judged))

    def _explained(self, check: Check, case: Case, observation: Observation) -> Explanation:
        return explanations.of_case(self._exercise, check, case, observation, self._session.source)

    # A solution that keeps state between calls

    def _state_on_public(
        self, spoilt: Mapping[Check, Case], order: list[Case]
    ) -> dict[Check, Explanation]:
        """For cases that pass alone, looks for one earlier case that is enough to spoil each."""
        values = {case: {*enumerate(map(identity, case.values))} for case in order if spoilt}

        def suspect(case: Case) -> Case:
            """The last case to share an argument, as a cache would, or else the last of all."""
            earlier = order[: order.index(case)][::-1] or [case]
            return next((each for each in earlier if values[each] & values[case]), earlier[0])

        pairs = [
            (c, first, case) for c, case in spoilt.items() for first in (order[0], suspect(case))
        ]
        shown = as_shown(case for _check, *pair in pairs for case in pair)
        trials = [
            (check, shown[first], shown[case])
            for check, first, case in pairs
            if first in shown and first.stdin is None and not first.files  # `after` is only code
        ]
        # With less setup, a case may pass for that reason alone.
        found = {
            check: explanations.of_kept_state()
            for check, case in spoilt.items()
            if shown[case] is case
        }
        later = self._run_afresh([case for _check, *pair in trials for case in pair], 2)[1::2]
        for (check, first, case), observation in zip(trials, later, strict=False):
            if not observation.is_fatal and self._fails(check, case, observation):
                example = self._explained(check, case, observation).example
                example = example and replace(example, after=case_source(first))
                found[check] = explanations.of_kept_state(example)
        return found

    def _state_on_hidden(self, checks: list[Check]) -> dict[Check, Explanation]:
        """Runs each check's worst case alone, and learns only whether it then passes."""
        found = {}
        cases = dict.fromkeys(self._worst_case[check] for check in checks)
        for case, sealed in self._session.run_hidden(cases, reload_every=1):
            judged = sealed.judged_by(partial(judge, rules=self._exercise.rules))
            if judged.verdict in COSTLY:
                break
            broken = [check for check, _verdict in faults(self._exercise, case, judged)]
            for check in checks:
                if self._worst_case[check] is case and check not in broken and judged.completed:
                    found[check] = explanations.of_kept_state()
        return found

    # Causes that show only in many cases together

    def _with_causes_named(self, found: dict[Check, Explanation]) -> dict[Check, Explanation]:
        """A missing `return` or a declared mistake says more than one wrong answer does."""
        suspects = self._suspected_mistakes(found)
        everyone = list(dict.fromkeys(mistake for each in suspects.values() for mistake in each))
        verdicts = {c: verdict for c, verdict in self._verdicts.items() if c not in self._blocked}
        named = _recognise_mistakes(self._exercise, everyone, verdicts, self._seen)
        for check in found:
            behind = [mistake for mistake in suspects[check] if mistake in named.values()]
            if isinstance(check, FormatRule) and behind:
                named[check] = behind[0]
        if not self._ever_returns_a_value():
            found |= explanations.of_missing_return(found)
        for check, mistake in named.items():
            example = found[check].example if check in found else None
            found[check] = explanations.of_mistake(mistake, example)
        return found

    def _suspected_mistakes(self, checks: Iterable[Check]) -> dict[Check, list[Mistake]]:
        """For each check, the declared mistakes that answer its example as the solution does."""
        exercise, failures = self._exercise, {check: self._best[check] for check in checks}
        new = {case: seen for case, seen in failures.values() if case not in self._suspects}
        predicted = exercise.predict(exercise.mistakes, [*new])  # in one child for them all
        for case, seen in new.items():
            self._suspects[case] = [
                each for each in exercise.mistakes if _agrees(case, seen, predicted[each, case])
            ]
        return {check: self._suspects[case] for check, (case, _seen) in failures.items()}

    def _ever_returns_a_value(self) -> bool:
        passed = [c for c in self._exercise.case_checks if self._verdicts[c] == "passed"]
        known = [*self._seen.values(), *(case.expected for c in passed for case in c.cases)]
        return any(outcome.value is not None for each in known for outcome in each.outcomes)


# Recognising the mistakes that an exercise declares


def _recognise_mistakes(
    exercise: Exercise,
    suspects: list[Mistake],
    verdicts: Mapping[Check, Verdict],
    seen: Mapping[Case, Observation],
) -> dict[Check, Mistake]:
    """The mistake behind each failed check, from the verdicts and the cases that may be shown.

    A mistake matches if the solution fails every check that it fails, and answers as it does on
    the whole pools of those checks. Matches count only if they explain every wrong answer, and
    each in one way. A check that is not among the verdicts is left out of all this.
    """
    failing = {check for check, verdict in verdicts.items() if verdict in WRONG}
    matches = {}
    unknown = [each for each in suspects if each not in _failed.get(exercise, ())]
    exercise.predict(unknown, exercise.cases)  # in one child for them all
    for mistake in suspects:
        if (checks := failed_checks(exercise, mistake).intersection(verdicts)) <= failing:
            pool = [case for check in checks for case in exercise.pool(check)]
            if not all(case in seen for case in pool):
                continue
            predicted = exercise.predict([mistake], pool)
            if all(_agrees(case, seen[case], predicted[mistake, case]) for case in pool):
                matches[mistake] = checks
    widest = {m: own for m, own in matches.items() if not any(own < o for o in matches.values())}
    explained = Counter(check for checks in widest.values() for check in checks)
    wrong = {check for check in exercise.case_checks if verdicts.get(check) == "failed"}
    if not wrong <= explained.keys() or any(count > 1 for count in explained.values()):
        return {}
    return {check: mistake for mistake, checks in widest.items() for check in checks}


def _agrees(case: Case, actual: Observation, predicted: Observation) -> bool:
    """Whether a mistake does just what the solution did."""
    return not (predicted.is_fatal or compare(case, actual, predicted))


def failed_checks(exercise: Exercise, mistake: Mistake) -> frozenset[CaseCheck]:
    """The checks that a solution with this mistake, and no other, fails."""
    known = _failed.setdefault(exercise, {})
    if mistake not in known:
        predicted = exercise.predict([mistake], exercise.cases)
        failed = (case for case in exercise.cases if compare(case, predicted[mistake, case]))
        known[mistake] = frozenset(exercise.check_by_id[case.check] for case in failed)
    return known[mistake]
