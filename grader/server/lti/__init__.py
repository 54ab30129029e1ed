"""The LTI 1.3 tool, through which a course platform opens exercises and receives their scores."""
