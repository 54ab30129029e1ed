"""Placements and enrolments, and one outbox for webhooks and scores."""

import msgspec
import sqlalchemy as sa
from alembic import op

from grader.report import Report
from grader.server.store import failure_names

revision = "0003"
down_revision = "0002"

_NUMBER = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_OWN = "FROM submissions WHERE enrolment = enrolments.number"
_BEST = (
    f"{_OWN} AND score IS NOT NULL "
    "ORDER BY coalesce(score / nullif(max_score, 0), score) DESC, number LIMIT 1"
)


def upgrade() -> None:
    """Puts every earlier submission into the unnamed class, and keeps unsent webhooks."""
    _create_tables()
    _enrol_learners()
    _name_failures()
    op.execute(
        "INSERT INTO outbox"
        " (destination, subject, enrolment, queued_at, due_at, tries, claimed_until)"
        " SELECT 'webhook', id || '_' || CAST(results.revision AS TEXT), enrolment, recorded_at,"
        " announce_at, announce_tries, 0"
        " FROM results JOIN submissions ON id = submission WHERE announce_at IS NOT NULL"
    )
    op.drop_index("results_by_announce_time", "results")
    op.drop_column("results", "announce_at")
    op.drop_column("results", "announce_tries")


def _create_tables() -> None:
    op.create_table(
        "placements",
        sa.Column("number", _NUMBER, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("class_id", "link", "exercise")),
        *(sa.Column(name, sa.Text) for name in ("title", "class_title")),
        sa.Column("max_attempts", sa.Integer),
        sa.Column("due", sa.Double),
        sa.UniqueConstraint("class_id", "link", "exercise"),
    )
    counts = ("extra_attempts", "attempts", "used", "late")
    reals = ("due", "extended_due", "best_score", "max_score", "best_at", "solved_at", "stamped_at")
    op.create_table(
        "enrolments",
        sa.Column("number", _NUMBER, primary_key=True),
        sa.Column("placement", _NUMBER, sa.ForeignKey("placements.number"), nullable=False),
        sa.Column("learner", sa.Text, nullable=False),
        sa.Column("max_attempts", sa.Integer),
        *(sa.Column(name, sa.Integer, nullable=False, server_default="0") for name in counts),
        *(sa.Column(name, sa.Double) for name in reals),
        *(sa.Column(name, sa.Text) for name in ("name", "destination", "address")),
        sa.Column("superseded", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.UniqueConstraint("learner", "placement"),
    )
    op.create_index("enrolments_by_placement", "enrolments", ["placement"])
    owner = sa.ForeignKey("enrolments.number", ondelete="CASCADE")
    op.create_table(
        "outbox",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("destination", "subject")),
        sa.Column("enrolment", _NUMBER, owner, nullable=False),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("queued_at", "claimed_until")),
        sa.Column("due_at", sa.Double),
        sa.Column("tries", sa.Integer, nullable=False),
        sa.Column("error", sa.Text),
    )
    op.create_index("outbox_by_due_time", "outbox", ["destination", "due_at"])
    op.create_index("outbox_by_enrolment", "outbox", ["enrolment"])
    # Alembic would add the reference by a second statement, which SQLite does not have.
    op.execute("ALTER TABLE submissions ADD COLUMN enrolment BIGINT REFERENCES enrolments (number)")
    for name, default in (("late", sa.false()), ("counted", sa.true())):
        flag = sa.Column(name, sa.Boolean, nullable=False, server_default=default)
        op.add_column("submissions", flag)
    op.add_column("submissions", sa.Column("failure", sa.Text))
    op.create_index("submissions_by_enrolment", "submissions", ["enrolment", "number"])


def _name_failures() -> None:
    """From each submission's latest report, a thousand at a time."""
    batch = sa.text(
        "SELECT number, (SELECT report FROM results WHERE submission = id AND report IS NOT NULL"
        " ORDER BY revision DESC LIMIT 1) FROM submissions"
        " WHERE status = 'failed' AND number > :last ORDER BY number LIMIT 1000"
    )
    update = sa.text("UPDATE submissions SET failure = :failure WHERE number = :number")
    db, decode, last = op.get_bind(), msgspec.json.Decoder(Report).decode, 0
    while rows := db.execute(batch, {"last": last}).all():
        named = [
            {"number": n, "failure": text and failure_names.stored(decode(text))}
            for n, text in rows
        ]
        db.execute(update, named)
        last = rows[-1].number
    op.create_index("submissions_by_failure", "submissions", ["enrolment", "failure", "number"])


def _enrol_learners() -> None:
    op.execute(
        "INSERT INTO placements (class_id, link, exercise)"
        " SELECT DISTINCT '', '', exercise FROM submissions"
    )
    op.execute(
        "INSERT INTO enrolments (placement, learner) SELECT DISTINCT placements.number, learner"
        " FROM submissions JOIN placements USING (exercise)"
    )
    op.execute(
        "UPDATE submissions SET enrolment = (SELECT enrolments.number"
        " FROM enrolments JOIN placements ON placements.number = placement"
        " WHERE enrolments.learner = submissions.learner"
        " AND placements.exercise = submissions.exercise)"
    )
    uncompiled = " OR ".join(
        f"""report LIKE '%"problem":{{"kind":"{kind}"%'"""
        for kind in ("syntax", "encoding", "too_deep", "too_large")
    )
    op.execute(
        "UPDATE submissions SET counted = FALSE WHERE state = 'errored' AND score IS NULL"
        " OR status = 'rejected'"
        f" AND EXISTS (SELECT 1 FROM results WHERE submission = id AND ({uncompiled}))"
    )
    op.execute(
        f"UPDATE enrolments SET attempts = (SELECT count(*) {_OWN}),"
        f" used = (SELECT count(*) {_OWN} AND counted),"
        f" solved_at = (SELECT min(submitted_at) {_OWN} AND status = 'passed'),"
        f" best_score = (SELECT score {_BEST}), max_score = (SELECT max_score {_BEST}),"
        f" best_at = (SELECT submitted_at {_BEST})"
    )
