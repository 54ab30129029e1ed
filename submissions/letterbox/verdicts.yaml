# The exact verdicts at the default seed. A check that is not listed passes.

# Right solutions
opencv.py: {}
pixel_loops.py: {}
two_files: {}

# Wrong solutions
ignores_palette.py:
  failed: [modes]
loses_thin_strips.py:
  failed: [strips]
not_centred.py:
  failed: [examples, wide, tall, rounding, strips]
  mistake: not_centred
overwrites_source.py:
  failed: [examples, wide, tall, rounding, strips, modes]
pads_with_black.py:
  failed: [examples, wide, tall, rounding, strips]
  mistake: pads_with_black
rounds_to_nearest.py:
  failed: [rounding]
stretches.py:
  failed: [examples, wide, tall, rounding, strips]
  mistake: stretches
swaps_red_and_blue.py:
  failed: [examples, wide, tall, rounding, strips, modes]
  mistake: swaps_red_and_blue
