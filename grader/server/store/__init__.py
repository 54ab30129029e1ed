"""The database: submissions, enrolments and the outbox, and the work that their rows cause."""
