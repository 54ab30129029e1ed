"""From observations to verdicts, in pure functions. It starts no process and has no wording.

`comparator.py` finds the `Mismatch` of one case: the first way in which it differs from the
reference's run. It asks `files.py` about the files that were left. `verdicts.py` makes that a
`CaseVerdict`, and a `VerdictTally` adds those up to the verdict and the points of each check.
"""
