"""Verified hints: a small edit that makes a solution pass tells which line to look at."""
