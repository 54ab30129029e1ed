"""Values: how they cross to another process, how they are compared and how they are shown.

A real object stays in its child. The grader gets built-in values, and inert data in place of
anything else. So a new kind of value needs an inert class, as in `arrays`, `records`, `standard`
and `tables`, and then:

- in `encoding`, a tag that `_Packer.pack` writes and `_unpack` reads with distrust;
- in `comparing`, a branch in `difference` and `identity`, and in `parts` if it holds other values;
- in `printing`, its source in `_pieces`;
- in `inputs`, the way back to a real object, for a solution's argument or an author's judge;
- in `course/practice.py`, the form in which a practice course keeps it.

A new way to compare is a field of `comparing.Equality`.
"""
