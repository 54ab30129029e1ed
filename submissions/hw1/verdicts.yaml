# The exact verdicts at the default seed. A check that is not listed passes.

right.ipynb: {}

# The kernel is not flipped, equalize_histogram has a syntax error, and RunningStats is missing.
half_done.ipynb:
  failed: [convolve.examples, convolve.flipped]
  mistake: convolve.kernel_not_flipped
  not_run:
    - equalize_histogram.inputs_unchanged
    - equalize_histogram.examples
    - equalize_histogram.low_contrast
    - equalize_histogram.full_range
    - equalize_histogram.halves
    - equalize_histogram.one_level
    - running_stats.examples
    - running_stats.mean
    - running_stats.variance
    - running_stats.between_values
    - running_stats.two_objects
    - running_stats.no_values
    - running_stats.not_finite
    - running_stats.large_values
