"""From the bytes that a student hands in to the code that is run.

1. `source` turns what was handed in into one text, which is all that is stored or sent to a child.
   `gathering` finds the files of a folder or a zip, and `several_files` joins them.
2. Of several files, `choosing` picks those to grade. `module_tree` says what their imports mean,
   and `linking` what their names reach in the others.
3. `statements` tells what each top-level statement does with names. A notebook is first split into
   its statements by `notebook`.
4. `own_tests` chooses which of a plain file's statements run, and `slicing` which of a notebook's.
5. `source_rules` looks at how the chosen code is written.
"""
