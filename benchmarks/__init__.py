"""Speed and memory, measured. Each benchmark's `measure` yields rows of the manual's table."""
