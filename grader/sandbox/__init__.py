"""Starts, limits and ends processes. It measures, and never sees an expected answer."""
