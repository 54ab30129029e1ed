# The exact verdicts at the default seed. A check that is not listed passes.

# Right solutions
lazy_loader.py: {}
numpy_float32.py: {}
numpy_float64.py: {}
numpy_pixel_loops.py: {}
plain_loops.py: {}
slices.py: {}

# Wrong solutions, with one mistake each
always_empty.py:
  failed: [examples, normalisation, channel_first, per_channel, height_and_width, full_batches,
    short_batch, whole_pipeline]
assumes_square.py:
  failed: [examples]
  error: [height_and_width, whole_pipeline]
averaged_statistics.py:
  failed: [examples, per_channel, whole_pipeline]
  mistake: averaged_statistics
batches_as_lists.py:
  failed: [answer_format, examples, normalisation, channel_first, per_channel, height_and_width,
    full_batches, short_batch, whole_pipeline]
channel_last.py:
  failed: [examples, channel_first, per_channel, height_and_width, whole_pipeline]
  mistake: channel_last
clears_batch.py:
  failed: [examples, normalisation, channel_first, per_channel, height_and_width, full_batches,
    short_batch, whole_pipeline]
clips_values.py:
  failed: [examples, normalisation, per_channel, whole_pipeline]
divides_by_256.py:
  failed: [examples, normalisation, channel_first, per_channel, height_and_width, full_batches,
    short_batch, whole_pipeline]
  mistake: divides_by_256
drops_short_batch.py:
  failed: [examples, short_batch, whole_pipeline]
  mistake: drops_short_batch
empty_last_batch.py:
  failed: [examples, normalisation, channel_first, per_channel, height_and_width, full_batches,
    no_samples, whole_pipeline]
  mistake: empty_last_batch
floor_division.py:
  failed: [examples, normalisation, channel_first, per_channel, height_and_width, full_batches,
    short_batch, whole_pipeline]
  mistake: floor_division
height_and_width_swapped.py:
  failed: [examples, height_and_width, whole_pipeline]
  mistake: height_and_width_swapped
missing_brackets.py:
  failed: [examples, normalisation, per_channel, whole_pipeline]
  mistake: missing_brackets
no_normalisation.py:
  failed: [examples, normalisation, per_channel, whole_pipeline]
  mistake: no_normalisation
no_scaling.py:
  failed: [examples, normalisation, channel_first, per_channel, height_and_width, full_batches,
    short_batch, whole_pipeline]
  mistake: no_scaling
normalises_before_scaling.py:
  failed: [examples, normalisation, per_channel, whole_pipeline]
  mistake: normalises_before_scaling
normalises_in_place.py:
  failed: [inputs_unchanged]
numpy_float_labels.py:
  failed: [answer_format, examples, normalisation, channel_first, per_channel, height_and_width,
    full_batches, short_batch, whole_pipeline]
numpy_reshape.py:
  failed: [examples, channel_first, whole_pipeline]
  mistake: reshape_for_transpose
numpy_returns_arrays.py:
  failed: [answer_format, examples, normalisation, channel_first, per_channel, height_and_width,
    full_batches, short_batch, whole_pipeline]
numpy_scalar_labels.py:
  failed: [answer_format, examples, normalisation, channel_first, per_channel, height_and_width,
    full_batches, short_batch, whole_pipeline]
numpy_swapaxes.py:
  failed: [examples, height_and_width, whole_pipeline]
  mistake: height_and_width_swapped
one_mean.py:
  failed: [examples, per_channel, whole_pipeline]
  mistake: one_mean
one_mean_and_std.py:
  failed: [examples, per_channel, whole_pipeline]
  mistake: one_mean_and_std
one_std.py:
  failed: [examples, per_channel, whole_pipeline]
  mistake: one_std
overlapping_batches.py:
  failed: [examples, full_batches, short_batch, whole_pipeline]
  mistake: overlapping_batches
pads_short_batch.py:
  failed: [examples, short_batch, whole_pipeline]
pops_samples.py:
  failed: [inputs_unchanged]
reads_first_sample.py:
  error: [no_samples]
rounds_values.py:
  failed: [normalisation, channel_first, per_channel, height_and_width, full_batches, short_batch,
    whole_pipeline]
shared_rows.py:
  failed: [channel_first, height_and_width, whole_pipeline]
three_channels.py:
  error: [examples, normalisation, channel_first, per_channel, height_and_width, full_batches,
    short_batch, whole_pipeline]
