# The exact verdicts at the default seed. A check that is not listed passes.

# Right solutions
fourier.py: {}
indexes_float32.py: {}
windows.py: {}

# Wrong solutions
clipped_to_byte.py:
  failed: [examples, value_range]
  mistake: clipped_to_byte
flips_rows_only.py:
  failed: [examples, flipped]
  mistake: flips_rows_only
kernel_not_flipped.py:
  failed: [examples, flipped]
  mistake: kernel_not_flipped
loops_over_pixels.py:
  failed: [no_loops]
returns_uint8.py:
  failed: [examples, blur, flipped, value_range, shapes]
