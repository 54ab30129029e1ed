# The exact verdicts at the default seed. A check that is not listed passes.

# Right solutions
keeps_a_list.py: {}
statistics_module.py: {}

# Wrong solutions
counts_refused_values.py:
  failed: [not_finite]
  mistake: counts_refused_values
mean_of_squares.py:
  failed: [large_values]
sample_variance.py:
  failed: [examples, variance, between_values, large_values]
  mistake: sample_variance
shared_list.py:
  error: [examples, no_values]
  failed: [mean, variance, between_values, two_objects, not_finite, large_values]
wrong_exception.py:
  error: [examples, no_values, not_finite]
zero_without_values.py:
  failed: [examples, no_values]
  mistake: zero_without_values
