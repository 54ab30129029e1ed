# The exact verdicts at the default seed. A check that is not listed passes.

# Right solutions
counter.py: {}
histogram.py: {}
pixel_loops.py: {}
sorted_float32.py: {}

# Wrong solutions
darkest_is_level_zero.py:
  failed: [examples, low_contrast]
  mistake: darkest_is_level_zero
darkest_not_subtracted.py:
  failed: [examples, low_contrast, full_range, halves]
  mistake: darkest_not_subtracted
returns_int64.py:
  failed: [examples, low_contrast, full_range, halves]
returns_the_image.py:
  failed: [examples, low_contrast, full_range, halves]
rounds_down.py:
  failed: [examples, low_contrast, full_range, halves]
  mistake: rounds_down
rounds_half_to_even.py:
  failed: [halves]
  mistake: rounds_half_to_even
