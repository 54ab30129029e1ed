"""From observations to verdicts, in pure functions. It starts no process and has no wording."""
