"""From an exercise's description to its cases, with the reference's answers."""
