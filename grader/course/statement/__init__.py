"""What a student is given: the statement and the starter."""
