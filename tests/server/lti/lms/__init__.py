"""A course platform on loopback, whose LTI messages are made and judged by Open edX's code."""
