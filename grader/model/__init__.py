"""An exercise, its cases and what running them shows, as frozen data."""
