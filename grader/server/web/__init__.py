"""The pages and the JSON routes, and what every request passes."""
