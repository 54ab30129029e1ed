"""Sources and reports are compressed."""

import sqlalchemy as sa
from alembic import op

from grader.server.store.schema import Compressed

revision = "0005"
down_revision = "0004"

_BATCH = 200  # submissions that are in memory at once


def upgrade() -> None:
    """Reports move to a new table. Rows that shrank in place would keep their pages."""
    op.drop_index("results_by_recorded_time", "results")
    op.rename_table("results", "plain_results")
    owner = sa.ForeignKey("submissions.id", ondelete="CASCADE")
    results = op.create_table(
        "results",
        sa.Column("submission", sa.Text, owner, primary_key=True),
        sa.Column("revision", sa.Integer, primary_key=True),
        sa.Column("recorded_at", sa.Double, nullable=False),
        sa.Column("report", Compressed),
    )
    _compress(results)
    op.drop_table("plain_results")
    op.create_index("results_by_recorded_time", "results", ["recorded_at"])


def _compress(results: sa.Table) -> None:
    batch = sa.text(
        "SELECT number, id, source FROM submissions WHERE number > :last"
        f" ORDER BY number LIMIT {_BATCH}"
    )
    update = sa.text("UPDATE submissions SET source = :source WHERE number = :number")
    update = update.bindparams(sa.bindparam("source", type_=Compressed))
    plain = sa.table("plain_results", *map(sa.column, results.c.keys()))
    db, last = op.get_bind(), 0
    while rows := db.execute(batch, {"last": last}).all():
        db.execute(update, [{"number": row.number, "source": row.source} for row in rows])
        own = db.execute(plain.select().where(plain.c.submission.in_([row.id for row in rows])))
        if copies := [r._asdict() | {"report": r.report and r.report.encode()} for r in own]:
            db.execute(results.insert(), copies)
        last = rows[-1].number
