"""The pages on which a class's teachers see its work, and act on it."""
