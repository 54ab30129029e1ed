# The exact verdicts at the default seed. A check that is not listed passes.

# Right solutions
main_and_exit.py: {}
slides_the_window.py: {}
with_prompts.py: {}

# Wrong solutions
both_axes_too_short.py:
  failed: [examples, tight_fit]
dilates_whole_kernel.py:
  failed: [dilation]
  mistake: dilates_whole_kernel
pads_one_end.py:
  failed: [examples, padding]
  mistake: pads_one_end
rounds_up.py:
  failed: [examples, stride]
  mistake: rounds_up
