"""Replaced exercises, and deadlines that a platform gives to each learner."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    """Only adds columns, so no row is rewritten."""
    for name in ("platform_due", "earliest_due", "latest_due", "replaced_at"):
        op.add_column("placements", sa.Column(name, sa.Double))
    own = sa.Column("has_own_due", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("enrolments", own)
