"""LTI platforms with their deployments, the signing keys, and what may happen only once."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    """Adds the tables of the LTI tool."""
    required = ("issuer", "client_id", "auth_url", "token_url", "jwks_url")
    op.create_table(
        "lti_platforms",
        sa.Column("id", sa.Text, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in required),
        sa.Column("token_audience", sa.Text),
    )
    platform = sa.ForeignKey("lti_platforms.id", ondelete="CASCADE")
    op.create_table(
        "lti_deployments",
        sa.Column("platform", sa.Text, platform, primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
    )
    op.create_table(
        "lti_keys",
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("public", sa.Text, nullable=False),
        sa.Column("private", sa.Text),
        sa.Column("published_until", sa.Double),
    )
    op.create_table(
        "lti_tickets",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("expires_at", sa.Double, nullable=False),
    )
    op.create_index("lti_tickets_by_expiry", "lti_tickets", ["expires_at"])
