"""From the bytes that a student hands in to the code that is run.

1. `source` turns what was handed in into one text, which is all that is stored or sent to a child.
   `layout` finds the files and cells in it again, and `answers` the prose that is marked by hand.
2. Of several files, `choosing` picks those to grade, and `linking` says what their imports mean.
3. `statements` tells what each top-level statement does with names. A notebook is first split into
   its statements by `notebook`.
4. `slicing` chooses the statements that run, and `source_rules` looks at how they are written.
"""
