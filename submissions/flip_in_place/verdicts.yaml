# The exact verdicts at the default seed. A check that is not listed passes.

# Right solutions
copy_to.py: {}
pixel_loops.py: {}
slice_assignment.py: {}
swaps_columns.py: {}

# Wrong solutions
also_returns_it.py:
  failed: [examples]
returns_a_mirror.py:
  failed: [examples, grey, colour, thin, slice]
  mistake: returns_a_mirror
reverses_last_axis.py:
  failed: [examples, colour]
  mistake: reverses_last_axis
swaps_views.py:
  failed: [examples, grey, colour, thin, slice]
  mistake: swaps_views
upside_down.py:
  failed: [examples, grey, colour, thin, slice]
  mistake: upside_down
