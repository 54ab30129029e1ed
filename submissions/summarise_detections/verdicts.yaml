# The exact verdicts at the default seed. A check that is not listed passes.

# Right solutions
groups_by_id.py: {}
plain_loops.py: {}

# Wrong solutions
adds_a_column.py:
  failed: [inputs_unchanged]
counts_an_image_again.py:
  failed: [examples, images]
  mistake: counts_an_image_again
drops_on_threshold.py:
  failed: [examples, threshold]
  mistake: drops_on_threshold
keeps_the_index.py:
  failed: [examples, threshold, images, areas, ties]
multiplies_the_means.py:
  failed: [examples, areas]
  mistake: multiplies_the_means
no_columns_when_empty.py:
  failed: [nothing_kept]
ties_by_class_id.py:
  failed: [examples, ties]
  mistake: ties_by_class_id
