"""Platform mode: submissions are stored, graded from their rows, and announced by webhook."""
