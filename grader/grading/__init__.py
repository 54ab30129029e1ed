"""Each use of a sandbox session on a student's code: a grade, a try and a trace.

`grade.py` is the way in for a grade, and hands what has failed to `example_search.py`. This package
runs code and asks the judge, and takes all words from `feedback`.
"""
