"""What a graded class leaves: tables, feedback and a summary."""
