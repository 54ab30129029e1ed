"""Plain values: how they cross to another process, how they are compared and how they are shown.

A real object stays in its child. The grader gets built-in values, and inert data such as an `Array`
in place of anything else. So a new kind of value needs an inert class, as in `arrays`, and then:

- in `encoding`, a tag that `_Packer.pack` writes and `_unpack` reads with distrust;
- in `comparing`, a branch in `difference` and `identity`, and in `parts` if it holds other values;
- in `printing`, its source in `_pieces`.

To be an input too, it needs the way back to a real object, which is `live` and `pickle_inputs` in
`arrays`. A new way to compare is a field of `comparing.Equality`.
"""
