"""A report, written out for people and for other programs."""
