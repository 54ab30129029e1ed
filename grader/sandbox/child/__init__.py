"""The only code that runs beside a submission.

`__main__` becomes a fork `server`, or an `unconfined` child. Either hands over to the `runner`,
which has `solution` load the file, and then runs the cases.

What a solution can reach is decided in two places, and a new freedom needs both. `confine` is the
boundary, with `workspace_policy` for a child that has a working `folder`. The `server` applies them
before the child sees any source. `namespace` and `policy` only give readable refusals, of `open`
for one. `preload` imports in advance what a confined child could not.
"""
