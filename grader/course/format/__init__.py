"""From a course's files to a checked description of each exercise."""
