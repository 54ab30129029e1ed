"""Starts, limits and ends processes. It measures, and never sees an expected answer.

Start reading at `session`, which runs one file's cases:

1. It takes a child from the `Sandbox` in `launchers`, which starts its `interpreters`.
2. It sends a batch of cases, and `child/runner` runs them and replies. All that the two sides can
   say is in `messages`.
3. `budget` says how long a case may take. `channel` waits for each line of the reply, and watches
   the child meanwhile through a gauge from `process`.
4. Those lines become an observation, and `budget` is charged for it.

For an exercise with files, `folders` gives each child a folder and bounds its size.
"""
