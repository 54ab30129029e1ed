"""Grades a whole class from a learning platform's download, and fills in its gradebook."""
