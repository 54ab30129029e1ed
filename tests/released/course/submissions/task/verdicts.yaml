# The exact verdicts of each sample. A check that is not listed passes.
right.py: {}
no_lower_bound.py: {failed: [outside], mistake: no_lower_bound}
