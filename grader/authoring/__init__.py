"""Tools for a course's author: scaffolding, and proof that an exercise is sound."""
