"""From a learning platform's download to each student's solution."""
