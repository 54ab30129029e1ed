"""The schema as the code sees it. A change here needs a migration. Times are Unix seconds."""

import sqlalchemy as sa

URGENT = 0  # the due time of a submission that a learner is waiting for

metadata = sa.MetaData()

submissions = sa.Table(
    "submissions",
    metadata,
    sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("idempotency_key", sa.Text, unique=True),
    sa.Column("learner", sa.Text, nullable=False),
    sa.Column("exercise", sa.Text, nullable=False),
    sa.Column("lang", sa.Text, nullable=False),
    sa.Column("submitted_at", sa.Double, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("revision", sa.Integer, nullable=False),  # each regrade adds one
    sa.Column("exercise_version", sa.Text, nullable=False),
    sa.Column("announce", sa.Boolean, nullable=False),  # whether the result goes to the webhook
    # From the latest report. They stand while a regrade waits, and if it ends as errored.
    sa.Column("status", sa.Text),
    sa.Column("score", sa.Double),
    sa.Column("max_score", sa.Double),
    sa.Column("tries", sa.Integer, nullable=False),
    sa.Column("due_at", sa.Double),  # when to hand it to a worker; null once it has a result
    sa.Column("claimed_until", sa.Double, nullable=False),
    sa.Column("source", sa.LargeBinary, nullable=False),  # PostgreSQL's text cannot hold NUL
    sa.Index("submissions_by_learner", "learner", "exercise", "number"),
    sa.Index("submissions_by_due_time", "due_at", "number"),
)

results = sa.Table(
    "results",
    metadata,
    sa.Column("submission", sa.ForeignKey("submissions.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("revision", sa.Integer, primary_key=True),
    sa.Column("recorded_at", sa.Double, nullable=False),
    sa.Column("announce_at", sa.Double),  # null once the webhook has it
    sa.Column("announce_tries", sa.Integer, nullable=False),
    sa.Column("report", sa.Text),  # JSON; null if the grader failed
    sa.Index("results_by_announce_time", "announce_at"),
)

editions = sa.Table(
    "editions",
    metadata,
    sa.Column("exercise", sa.Text, primary_key=True),
    sa.Column("version", sa.Text, nullable=False),
    sa.Column("seed", sa.Text, nullable=False),  # its fingerprint
)

keys = sa.Table(
    "keys",
    metadata,
    sa.Column("purpose", sa.Text, primary_key=True),
    sa.Column("secret", sa.Text, nullable=False),
)
