"""Pure functions from outcomes to verdicts and feedback."""
