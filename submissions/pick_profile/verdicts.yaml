# The exact verdicts at the default seed. A check that is not listed passes.

# Right solutions
cyrillic_names.py: {}
debug_prints.py: {}
heap_and_operators.py: {}
min_with_key.py: {}
named_tuple.py: {}
ordered_dataclass.py: {}
plain_loop.py: {}
private_helpers.py: {}
stable_sorts.py: {}
structural_match.py: {}

# Wrong solutions, with one mistake each
abs_of_sum.py:
  failed: [multi_axis_distance]
  mistake: abs_of_sum
always_none.py:
  failed: [examples, single_match, multi_axis_distance, on_boundary, past_boundary, tie_distance,
    tie_distance_and_max, fixed_axis, rank_mismatch, single_axis]
any_axis_is_enough.py:
  failed: [single_match, no_match, on_boundary, past_boundary, tie_distance, tie_distance_and_max,
    fixed_axis]
  mistake: any_axis_is_enough
appends_to_largest.py:
  failed: [inputs_unchanged]
bool_answer.py:
  failed: [answer_format, examples, single_match, no_match, multi_axis_distance, on_boundary,
    past_boundary, tie_distance, tie_distance_and_max, fixed_axis, rank_mismatch, single_axis,
    empty_profiles]
bounds_compared_as_lists.py:
  failed: [single_match, no_match, on_boundary, past_boundary, tie_distance, tie_distance_and_max,
    fixed_axis]
  mistake: bounds_compared_as_lists
compares_whole_profiles.py:
  failed: [tie_distance_and_max]
distance_to_largest.py:
  failed: [multi_axis_distance, on_boundary, past_boundary, tie_distance, tie_distance_and_max,
    fixed_axis, rank_mismatch, single_axis]
  mistake: distance_to_largest
distance_to_smallest.py:
  failed: [multi_axis_distance, on_boundary, past_boundary, tie_distance, tie_distance_and_max,
    fixed_axis, rank_mismatch, single_axis]
  mistake: distance_to_smallest
euclidean_distance.py:
  failed: [multi_axis_distance, tie_distance, tie_distance_and_max]
  mistake: squared_distance
exclusive_bounds.py:
  failed: [examples, on_boundary, tie_distance_and_max, fixed_axis]
  mistake: exclusive_bounds
exclusive_lower_bound.py:
  failed: [examples, on_boundary, fixed_axis]
  mistake: exclusive_lower_bound
exclusive_upper_bound.py:
  failed: [examples, on_boundary, tie_distance_and_max, fixed_axis]
  mistake: exclusive_upper_bound
extra_axes_ignored.py:
  failed: [rank_mismatch]
  mistake: extra_axes_ignored
finite_infinity.py:
  failed: [single_match, multi_axis_distance, tie_distance]
first_that_accepts.py:
  failed: [examples, multi_axis_distance, on_boundary, past_boundary, tie_distance,
    tie_distance_and_max, fixed_axis, rank_mismatch, single_axis]
  mistake: first_that_accepts
float_answer.py:
  failed: [answer_format, examples, single_match, multi_axis_distance, on_boundary, past_boundary,
    tie_distance, tie_distance_and_max, fixed_axis, rank_mismatch, single_axis]
greatest_difference.py:
  failed: [multi_axis_distance, tie_distance, tie_distance_and_max]
  mistake: greatest_difference
greatest_sum_wins.py:
  failed: [tie_distance]
  mistake: greatest_sum_wins
index_in_filtered_list.py:
  failed: [single_match, on_boundary, past_boundary, tie_distance, tie_distance_and_max, fixed_axis,
    rank_mismatch, single_axis]
  mistake: index_in_filtered_list
index_zero_is_false.py:
  failed: [examples, single_match, multi_axis_distance, on_boundary, past_boundary, tie_distance,
    tie_distance_and_max, fixed_axis, rank_mismatch, single_axis]
  mistake: index_zero_is_false
keeps_state.py:
  failed: [answer_format, examples, single_match, no_match, multi_axis_distance, on_boundary,
    past_boundary, tie_distance, tie_distance_and_max, fixed_axis, rank_mismatch, single_axis,
    empty_profiles]
key_looked_up_among_all.py:
  failed: [single_match, rank_mismatch]
largest_compared_as_lists.py:
  failed: [tie_distance, tie_distance_and_max]
  mistake: largest_compared_as_lists
last_axis_distance.py:
  failed: [multi_axis_distance, on_boundary, past_boundary, tie_distance, tie_distance_and_max,
    rank_mismatch]
last_index_wins.py:
  failed: [tie_distance_and_max]
  mistake: last_index_wins
min_of_empty.py:
  error: [no_match, past_boundary, fixed_axis, rank_mismatch, single_axis, empty_profiles]
minus_one_for_none.py:
  failed: [answer_format, no_match, past_boundary, fixed_axis, rank_mismatch, single_axis,
    empty_profiles]
  mistake: minus_one_for_none
no_lower_bound.py:
  failed: [single_match, no_match, past_boundary, tie_distance, tie_distance_and_max, fixed_axis,
    single_axis]
  mistake: no_lower_bound
no_second_tie_break.py:
  failed: [tie_distance]
  mistake: no_second_tie_break
no_upper_bound.py:
  failed: [single_match, no_match, on_boundary, past_boundary, tie_distance, tie_distance_and_max,
    fixed_axis, single_axis]
  mistake: no_upper_bound
one_based_index.py:
  failed: [answer_format, examples, single_match, multi_axis_distance, on_boundary, past_boundary,
    tie_distance, tie_distance_and_max, fixed_axis, rank_mismatch, single_axis]
  mistake: one_based_index
optimal_minus_shape.py:
  failed: [multi_axis_distance, on_boundary, past_boundary, tie_distance, tie_distance_and_max,
    fixed_axis, rank_mismatch, single_axis]
  mistake: optimal_minus_shape
packed_score.py:
  failed: [multi_axis_distance]
packed_score_wide.py:
  failed: [multi_axis_distance]
prints_answer.py:
  failed: [examples, single_match, multi_axis_distance, on_boundary, past_boundary, tie_distance,
    tie_distance_and_max, fixed_axis, rank_mismatch, single_axis]
product_for_sum.py:
  failed: [tie_distance, tie_distance_and_max]
  mistake: product_for_sum
rank_not_checked.py:
  error: [rank_mismatch]
reads_first_profile.py:
  error: [empty_profiles]
returns_exact_match_early.py:
  failed: [tie_distance]
shape_minus_optimal.py:
  failed: [examples, multi_axis_distance, on_boundary, past_boundary, tie_distance,
    tie_distance_and_max, fixed_axis, rank_mismatch, single_axis]
  mistake: shape_minus_optimal
shape_to_floats.py:
  failed: [inputs_unchanged]
skips_fixed_axes.py:
  failed: [past_boundary, fixed_axis]
sorts_in_place.py:
  failed: [inputs_unchanged]
squared_distance.py:
  failed: [multi_axis_distance, tie_distance, tie_distance_and_max]
  mistake: squared_distance
stale_memory.py:
  failed: [tie_distance]
stops_at_other_rank.py:
  failed: [rank_mismatch]
text_answer.py:
  failed: [answer_format, examples, single_match, multi_axis_distance, on_boundary, past_boundary,
    tie_distance, tie_distance_and_max, fixed_axis, rank_mismatch, single_axis]
tuple_to_list.py:
  failed: [inputs_unchanged]
upper_bound_plus_one.py:
  failed: [past_boundary]
  mistake: upper_bound_plus_one
zero_best_is_replaced.py:
  failed: [multi_axis_distance, on_boundary, past_boundary, tie_distance, tie_distance_and_max,
    single_axis]
  mistake: best_index_zero_is_false
zero_for_none.py:
  failed: [answer_format, no_match, past_boundary, fixed_axis, rank_mismatch, single_axis,
    empty_profiles]
  mistake: zero_for_none
zip_hides_rank.py:
  failed: [rank_mismatch]
  mistake: zip_hides_rank
