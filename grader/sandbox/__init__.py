"""Starts, limits and ends processes. It measures, and never sees an expected answer.

Start reading at `session`, which runs one file's cases:

1. It takes a child from the `Sandbox` in `launchers`. That is made by `forking` at the kernel
   level, and by `spawning` at the process level. Both get their `interpreters` alike.
2. A case goes out in the form that `requests` gives it. `child/runner` runs it and replies. All
   that the two sides can say is in `messages`.
3. `budget` says how long the case may take. `channel` waits for each line of the reply, and watches
   the child meanwhile through a gauge from `process`.
4. `replies` makes an observation of those lines, and `budget` is charged for it.

For an exercise with files, `scratch` gives each child a folder, and `metering` bounds its size.
"""
