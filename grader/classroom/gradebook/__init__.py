"""Reads a learning platform's gradebook, and fills it in."""
