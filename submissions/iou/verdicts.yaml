# The exact verdicts at the default seed. A check that is not listed passes.

# Right solutions
early_zero.py: {}
numpy_float32.py: {}
numpy_float64.py: {}
plain.py: {}

# Wrong solutions
always_zero.py:
  failed: [examples, overlap, nested, apart, any_coordinates]
clips_the_product.py:
  failed: [apart]
  mistake: clips_the_product
counts_pixels.py:
  failed: [examples, overlap, nested, apart, any_coordinates, no_area]
  mistake: counts_pixels
divides_by_zero.py:
  error: [no_area]
shared_area_twice.py:
  failed: [examples, overlap, nested, apart, any_coordinates]
  mistake: shared_area_twice
