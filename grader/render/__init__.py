"""A report, written out for people and for other programs.

`view.py` decides what is shown and in which order. A format only lays that out: it is a module
of this package with a function `render(report)`, and an entry in `FORMATS`.
"""

# The choices of `check --format`, each with the flags whose results it can show. Every command
# reads this, so it imports no format. `json` has no module, as it is the report itself.
FORMATS: dict[str, tuple[str, ...]] = {
    "text": ("hint", "trace"),
    "json": ("hint", "trace"),
    "html": ("hint",),
    "junit": (),
    "gradescope": (),
}
