"""From the bytes that a student hands in to the code that is run."""
