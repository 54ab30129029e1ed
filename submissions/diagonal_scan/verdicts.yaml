# The exact verdicts at the default seed. A check that is not listed passes.

# Right solutions
copy_and_add.py: {}
memoised_recursion.py: {}
plain_loops.py: {}
total_per_diagonal.py: {}
turns_the_image.py: {}

# Wrong solutions, with one mistake each
assumes_square.py:
  failed: [answer_format]
  error: [not_square, single_line, empty_image, large_image]
clipped_to_byte.py:
  failed: [value_range]
  mistake: clipped_to_byte
directions_swapped.py:
  failed: [examples, forward, reverse, not_square, value_range, large_image]
  mistake: directions_swapped
drops_empty_rows.py:
  failed: [answer_format, empty_image]
float_sums.py:
  failed: [answer_format, examples, forward, reverse, not_square, single_line, value_range,
    large_image]
index_wraps_round.py:
  failed: [examples, forward, not_square, single_line, value_range, large_image]
  mistake: index_wraps_round
index_wraps_round_in_copy.py:
  failed: [examples, forward, not_square, single_line, value_range, large_image]
  mistake: index_wraps_round_in_copy
neighbour_from_image.py:
  failed: [examples, forward, reverse, not_square, value_range, large_image]
  mistake: neighbour_from_image
not_turned_back.py:
  failed: [examples, reverse, not_square, single_line, value_range, large_image]
  mistake: not_turned_back
reads_first_row.py:
  error: [empty_image]
recursion_without_cache.py:
  timeout: [large_image]
returns_the_image.py:
  failed: [examples, forward, reverse, not_square, value_range, large_image]
reverse_flips_rows_only.py:
  failed: [examples, reverse, not_square, value_range, large_image]
  mistake: reverse_flips_rows_only
reverse_ignored.py:
  failed: [examples, reverse, not_square, value_range, large_image]
  mistake: reverse_ignored
reverse_reads_pixels.py:
  failed: [examples, reverse, not_square, value_range, large_image]
  mistake: reverse_reads_pixels
reverse_reads_zeros.py:
  failed: [examples, reverse, not_square, value_range, large_image]
  mistake: reverse_reads_zeros
reverse_skips_first_row.py:
  failed: [examples, reverse, not_square, value_range, large_image]
shallow_copy.py:
  failed: [inputs_unchanged]
shared_rows.py:
  failed: [examples, forward, reverse, not_square, single_line, value_range, large_image]
  mistake: shared_rows
walks_each_diagonal.py:
  timeout: [large_image]
wraps_at_256.py:
  failed: [value_range]
  mistake: wraps_at_256
writes_in_place.py:
  failed: [inputs_unchanged]
