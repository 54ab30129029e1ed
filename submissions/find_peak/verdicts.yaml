# The exact verdicts at the default seed. A check that is not listed passes.

# Right solutions
first_peak.py: {}
last_peak.py: {}
unravel_index.py: {}

# Wrong solutions
axes_apart.py:
  failed: [several_peaks]
column_first.py:
  failed: [examples, one_peak, several_peaks, negative]
  mistake: column_first
greatest_row.py:
  failed: [examples, one_peak, several_peaks, negative]
  mistake: greatest_row
