"""Replaced exercises, learners' own deadlines, and look-ups of limits and of versions."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    """Only adds columns and indexes, so no row is rewritten."""
    for name in ("platform_due", "earliest_due", "latest_due", "replaced_at"):
        op.add_column("placements", sa.Column(name, sa.Double))
    own = sa.Column("has_own_due", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("enrolments", own)
    limited = sa.Column("limited", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("submissions", limited)
    op.drop_index("enrolments_by_placement", "enrolments")
    op.create_index("enrolments_by_placement", "enrolments", ["placement", "max_attempts"])
    op.create_index("submissions_by_version", "submissions", ["enrolment", "exercise_version"])
