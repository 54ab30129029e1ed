"""Verified hints: a small repair that makes a solution pass tells which line to look at."""
