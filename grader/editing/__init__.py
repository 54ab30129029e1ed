"""Small edits of Python source, for mutation testing and for hints."""
