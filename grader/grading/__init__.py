"""Each use of the sandbox on a solution: a grade, a homework, a student's own steps, a trace."""
