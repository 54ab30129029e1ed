"""From the bytes that a student hands in to the code that is run.

1. `source` turns what was handed in into one text, which is all that is stored or sent to a child.
   In a notebook's text, a `%%writefile` cell holds a further module of the solution.
2. `statements` tells what each top-level statement does with names. A notebook is first split into
   its statements by `notebook`.
3. `own_tests` chooses which of a plain file's statements run, and `slicing` which of a notebook's.
4. `source_rules` looks at how the chosen code is written.
"""
