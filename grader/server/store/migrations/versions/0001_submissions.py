"""Submissions, their results, the exercises' editions, and the key of lesson links."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    """Makes the first tables."""
    texts = ("learner", "exercise", "lang", "state", "exercise_version")
    op.create_table(
        "submissions",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("idempotency_key", sa.Text, unique=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in texts),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("revision", "tries")),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("submitted_at", "claimed_until")),
        *(sa.Column(name, sa.Double) for name in ("score", "max_score", "due_at")),
        sa.Column("announce", sa.Boolean, nullable=False),
        sa.Column("status", sa.Text),
        sa.Column("source", sa.LargeBinary, nullable=False),  # last, so that SQLite can skip it
    )
    op.create_index("submissions_by_learner", "submissions", ["learner", "exercise", "number"])
    op.create_index("submissions_by_due_time", "submissions", ["due_at", "number"])
    owner = sa.ForeignKey("submissions.id", ondelete="CASCADE")
    op.create_table(
        "results",
        sa.Column("submission", sa.Text, owner, primary_key=True),
        sa.Column("revision", sa.Integer, primary_key=True),
        sa.Column("recorded_at", sa.Double, nullable=False),
        sa.Column("announce_at", sa.Double),
        sa.Column("announce_tries", sa.Integer, nullable=False),
        sa.Column("report", sa.Text),
    )
    op.create_index("results_by_announce_time", "results", ["announce_at"])
    op.create_table(
        "editions",
        sa.Column("exercise", sa.Text, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("version", "seed")),
    )
    keys = op.create_table(
        "keys",
        sa.Column("purpose", sa.Text, primary_key=True),
        sa.Column("secret", sa.Text, nullable=False),
    )
    op.bulk_insert(keys, [{"purpose": "lesson links", "secret": secrets.token_hex(32)}])
