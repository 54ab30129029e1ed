"""LMS downloads in, grades out."""
