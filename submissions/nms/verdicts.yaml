# The exact verdicts at the default seed. A check that is not listed passes.

# Right solutions
all_pairs.py: {}
numpy_indexes.py: {}
numpy_matrix.py: {}
shrinking_queue.py: {}

# Wrong solutions
always_empty.py:
  failed: [examples, groups, chains, on_threshold, equal_scores, few_boxes]
dropped_boxes_suppress.py:
  failed: [chains]
  mistake: dropped_boxes_suppress
drops_on_threshold.py:
  failed: [on_threshold]
  mistake: drops_on_threshold
higher_index_first.py:
  failed: [equal_scores]
  mistake: higher_index_first
sorted_by_index.py:
  failed: [examples, groups, chains, on_threshold, equal_scores]
  mistake: sorted_by_index
