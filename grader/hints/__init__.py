"""Verified hints: a small repair that makes a solution pass tells which line to look at.

1. `hint` is the way in. It cuts an `excerpt` from the file, and grades each repair in full.
2. `search` combines edits, and `trials` runs them within an allowance of work.
3. Edits come from `small_edits`, and from `borrowing`, which aligns the code's `outline` with
   those of the `right_solutions`.
4. `repairs` chooses the likeliest of those that pass.
"""
