"""Tools for a course's author: they import, start, verify and export exercises."""
