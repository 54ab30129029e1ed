"""What tells a stuck queue or a full disk, the editions' leases, and deleted learners' marks."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    """Adds what the health check and the deletion of learners need."""
    op.add_column("submissions", sa.Column("queued_at", sa.Double))
    op.add_column("submissions", sa.Column("declined_at", sa.Double))
    op.execute("UPDATE submissions SET queued_at = submitted_at WHERE state = 'queued'")
    op.create_index("submissions_by_declined_time", "submissions", ["declined_at"])
    op.create_index("results_by_recorded_time", "results", ["recorded_at"])
    op.add_column(
        "editions", sa.Column("held_until", sa.Double, nullable=False, server_default="0")
    )
    op.create_table(
        "departures",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("mark", sa.Text, nullable=False),
        sa.Column("deleted_at", sa.Double, nullable=False),
    )
    op.create_table(
        "probes",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("filler", sa.LargeBinary, nullable=False),
    )
