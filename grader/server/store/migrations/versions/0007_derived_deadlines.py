"""The span of a placement's deadlines is read from its enrolments, and no longer stored."""

from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    """Nothing is lost, since both columns only repeated what the enrolments say."""
    op.drop_column("placements", "earliest_due")
    op.drop_column("placements", "latest_due")
