"""The only code that runs beside a submission."""
