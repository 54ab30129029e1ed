"""`grader import`: a teacher's own tests in, ordinary exercises out."""
