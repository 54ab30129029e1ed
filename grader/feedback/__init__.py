"""Wording for students, as pure functions of values and texts."""
