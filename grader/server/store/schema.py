"""The schema as the code sees it. A change here needs a migration. Times are Unix seconds."""

import zlib

import msgspec
import sqlalchemy as sa

from grader.report import Report

# What every report has, so that no row need spell it out. Stored rows cannot be read without these
# very bytes: never edit them. A report that gains a field merely takes a few bytes more.
_DICTIONARY = (
    b'{"schema":1,"exercise":"","status":"passed","score":0,"max_score":1,"isolation":"kernel",'
    b'"problem":null,"checks":[{"id":"examples","title":"","verdict":"failed","score":0,'
    b'"max_score":1,"message":"","example":{"call":"","expected":"","actual":"None","printed":"",'
    b'"traceback":"","line":null,"after":null,"stdin":null,"diff":null,"cell":null,"pictures":[]},'
    b'"mistake":null,"same_as":null,"hidden_case":null},{"id":"","title":"","verdict":"passed",'
    b'"score":1,"max_score":1,"message":null,"example":null,"mistake":null,"same_as":null,'
    b'"hidden_case":null}],"fingerprints":{"exercise":"","seed":""},"python":"3.1","tasks":[],'
    b'"practice":false}'
)


class Compressed(sa.TypeDecorator[bytes]):
    """Sources and reports, which would otherwise take most of the database, as zlib streams.

    Compare them in Python, as the streams of equal ones may differ.
    """

    impl = sa.LargeBinary
    cache_ok = True

    def process_bind_param(self, value: bytes | None, dialect: sa.Dialect) -> bytes | None:
        """What is stored."""
        if value is None:
            return None
        stream = zlib.compressobj(zdict=_DICTIONARY)
        return stream.compress(value) + stream.flush()

    def process_result_value(self, value: bytes | None, dialect: sa.Dialect) -> bytes | None:
        """What was given."""
        return None if value is None else decompressed(value)


def decompressed(stored: bytes) -> bytes:
    """What was given to a `Compressed` column. A damaged row raises `zlib.error`."""
    stream = zlib.decompressobj(zdict=_DICTIONARY)
    plain = stream.decompress(stored)
    if not stream.eof:
        raise zlib.error("the stored value is cut short")
    return plain


def parse_report(stored: bytes) -> Report:
    """The report in a row of `results`."""
    return msgspec.json.decode(stored, type=Report)


def may_hold(column: sa.ColumnElement[bytes], value: bytes) -> sa.ColumnElement[bool]:
    """Rules out nearly all other values unread: a zlib stream ends with its content's checksum."""
    ending = sa.func.substr(column, sa.func.length(column) - 3, type_=sa.LargeBinary)
    return ending == zlib.adler32(value).to_bytes(4)


URGENT = 0  # the due time of a submission that a learner is waiting for

metadata = sa.MetaData()
_NUMBER = sa.BigInteger().with_variant(sa.Integer, "sqlite")

# See `enrolments`, for this table and the next.
placements = sa.Table(
    "placements",
    metadata,
    sa.Column("number", _NUMBER, primary_key=True),
    sa.Column("class_id", sa.Text, nullable=False),  # empty for the unnamed class
    sa.Column("link", sa.Text, nullable=False),  # an LTI resource link's id, or empty
    sa.Column("exercise", sa.Text, nullable=False),
    sa.Column("title", sa.Text),
    sa.Column("class_title", sa.Text),
    # An LTI link as its last launch described it. See `lti.launching`.
    sa.Column("max_attempts", sa.Integer),
    sa.Column("due", sa.Double),
    sa.Column("platform_due", sa.Double),  # as a teacher's launch gave it, only to be shown
    sa.Column("replaced_at", sa.Double),  # since when its link opens another exercise
    sa.Column("gradebook", sa.Text),  # as JSON, for learners who have not opened the link
    sa.Column("launch_url", sa.Text),  # ours, by which a score leads back to the work
    sa.Column("class_list_error", sa.Text),  # why the platform's list could not be read
    sa.UniqueConstraint("class_id", "link", "exercise"),
)

enrolments = sa.Table(
    "enrolments",
    metadata,
    sa.Column("number", _NUMBER, primary_key=True),
    sa.Column("placement", sa.ForeignKey("placements.number"), nullable=False),
    sa.Column("learner", sa.Text, nullable=False),
    sa.Column("name", sa.Text),  # for people to read
    sa.Column("email", sa.Text),  # tells namesakes apart
    # It comes from a class list or from staff, so the learner's own rules are not known yet.
    sa.Column("unopened", sa.Boolean, nullable=False, server_default=sa.false()),
    # Its link opens another exercise now, which has taken over the gradebook's column. This is
    # kept here as well as in `replaced_at`, so that the enrolment's own lock covers it.
    sa.Column("superseded", sa.Boolean, nullable=False, server_default=sa.false()),
    # The rules of the newest link or launch, and what staff have granted.
    sa.Column("max_attempts", sa.Integer),
    sa.Column("due", sa.Double),
    sa.Column("has_own_due", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("extra_attempts", sa.Integer, nullable=False, server_default="0"),
    sa.Column("extended_due", sa.Double),
    # The standing, counted from the submissions. Late ones give no score and solve nothing.
    sa.Column("attempts", sa.Integer, nullable=False, server_default="0"),
    sa.Column("used", sa.Integer, nullable=False, server_default="0"),
    sa.Column("late", sa.Integer, nullable=False, server_default="0"),
    sa.Column("best_score", sa.Double),  # with the teacher's corrections
    sa.Column("max_score", sa.Double),
    sa.Column("best_at", sa.Double),
    sa.Column("solved_at", sa.Double),
    sa.Column("has_own_grade", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("best_attempt", sa.BigInteger),  # its number. It is a late one only if all are
    sa.Column("breakdown", sa.Text, nullable=False, server_default="{}"),  # see `breakdown`
    sa.Column("failure", sa.Text),  # that of the newest graded attempt, until it is solved
    sa.Column("past_failures", sa.Text, nullable=False, server_default="{}"),  # see `failure_names`
    # Where the best score goes, and the timestamp that it last carried.
    sa.Column("destination", sa.Text),
    sa.Column("address", sa.Text),
    sa.Column("stamped_at", sa.Double),
    sa.Column("delivered", sa.Text),  # what that gradebook has been told. See `lti.scores`
    sa.UniqueConstraint("learner", "placement"),
    sa.Index("enrolments_by_placement", "placement", "max_attempts"),
)

submissions = sa.Table(
    "submissions",
    metadata,
    sa.Column("number", _NUMBER, primary_key=True),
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
    sa.Column("source", Compressed, nullable=False),  # UTF-8, with any lone surrogates
    sa.Column("queued_at", sa.Double),  # when it was sent, or last regraded
    sa.Column("declined_at", sa.Double),  # since when no worker has had the active version
    sa.Column("enrolment", sa.BigInteger, sa.ForeignKey("enrolments.number")),
    sa.Column("late", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("counted", sa.Boolean, nullable=False, server_default=sa.true()),  # uses an attempt
    # Sent under a limit on attempts, where a syntax error is free and so must earn no verdict.
    sa.Column("limited", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("failure", sa.Text),  # see `failure_names`
    sa.Column("answers", sa.Text),  # see `breakdown.answer_digests`
    sa.Index("submissions_by_enrolment", "enrolment", "number"),
    sa.Index("submissions_by_version", "enrolment", "exercise_version"),
    sa.Index("submissions_by_declined_time", "declined_at"),
    sa.Index("submissions_by_learner", "learner", "exercise", "number"),
    sa.Index("submissions_by_due_time", "due_at", "number"),
)

results = sa.Table(
    "results",
    metadata,
    sa.Column("submission", sa.ForeignKey("submissions.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("revision", sa.Integer, primary_key=True),
    sa.Column("recorded_at", sa.Double, nullable=False),
    sa.Column("report", Compressed),  # JSON; null if the grader failed
    sa.Index("results_by_recorded_time", "recorded_at"),
)

# See `corrections`, and `Correction` for the columns from `kind` to `line`.
corrections = sa.Table(
    "corrections",
    metadata,
    sa.Column("number", _NUMBER, primary_key=True),
    sa.Column("enrolment", sa.ForeignKey("enrolments.number", ondelete="CASCADE"), nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("text", sa.Text, nullable=False),
    sa.Column("score", sa.Double, nullable=False),
    sa.Column("max_score", sa.Double, nullable=False),
    sa.Column("question", sa.Text, nullable=False),
    sa.Column("line", sa.Integer),
    sa.Column("attempt", sa.Text),  # the id of the one that a comment or a mark is about
    sa.Column("author", sa.Text, nullable=False),  # empty if the link or request named nobody
    sa.Column("made_at", sa.Double, nullable=False),
    sa.Column("undone_by", sa.Text),
    sa.Column("undone_at", sa.Double),
    sa.Index("corrections_by_enrolment", "enrolment", "number"),
)

# The latest search for similar work at each placement. It holds no learner's name or code.
comparisons = sa.Table(
    "comparisons",
    metadata,
    sa.Column("placement", sa.ForeignKey("placements.number"), primary_key=True),
    sa.Column("started_at", sa.Double, nullable=False),
    sa.Column("finished_at", sa.Double),
    sa.Column("result", sa.Text),  # JSON
)

# See `outbox`.
outbox = sa.Table(
    "outbox",
    metadata,
    sa.Column("destination", sa.Text, primary_key=True),
    sa.Column("subject", sa.Text, primary_key=True),
    sa.Column("enrolment", sa.ForeignKey("enrolments.number", ondelete="CASCADE"), nullable=False),
    sa.Column("queued_at", sa.Double, nullable=False),
    sa.Column("due_at", sa.Double),  # null once it is given up
    sa.Column("claimed_until", sa.Double, nullable=False),
    sa.Column("tries", sa.Integer, nullable=False),
    sa.Column("error", sa.Text),  # why the last try failed
    sa.Index("outbox_by_due_time", "destination", "due_at"),
    sa.Index("outbox_by_enrolment", "enrolment"),
)

# See `versions`.
editions = sa.Table(
    "editions",
    metadata,
    sa.Column("exercise", sa.Text, primary_key=True),
    sa.Column("version", sa.Text, nullable=False),
    sa.Column("seed", sa.Text, nullable=False),  # its fingerprint
    sa.Column("held_until", sa.Double, nullable=False, server_default="0"),
)

# See `links.record_deletion`.
departures = sa.Table(
    "departures",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),  # of a deleted learner's name
    sa.Column("mark", sa.Text, nullable=False),
    sa.Column("deleted_at", sa.Double, nullable=False),
)

# Always empty once a transaction ends. The health check writes here.
probes = sa.Table(
    "probes",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("filler", sa.LargeBinary, nullable=False),
)

# The seed, and the secret with which links are signed.
keys = sa.Table(
    "keys",
    metadata,
    sa.Column("purpose", sa.Text, primary_key=True),
    sa.Column("secret", sa.Text, nullable=False),
)

# See `lti.platforms`, for this table and the next.
lti_platforms = sa.Table(
    "lti_platforms",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("issuer", sa.Text, nullable=False),
    sa.Column("client_id", sa.Text, nullable=False),
    sa.Column("auth_url", sa.Text, nullable=False),
    sa.Column("token_url", sa.Text, nullable=False),
    sa.Column("jwks_url", sa.Text, nullable=False),
    sa.Column("token_audience", sa.Text),
)

lti_deployments = sa.Table(
    "lti_deployments",
    metadata,
    sa.Column("platform", sa.ForeignKey("lti_platforms.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("id", sa.Text, primary_key=True),
)

# See `lti.outgoing`. Each key is a JSON Web Key.
lti_keys = sa.Table(
    "lti_keys",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("public", sa.Text, nullable=False),
    sa.Column("private", sa.Text),  # null once it is replaced
    sa.Column("published_until", sa.Double),  # null until then
)

# Launches that were used, and invitations that were not. See `links.add_single_use`.
lti_tickets = sa.Table(
    "lti_tickets",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("expires_at", sa.Double, nullable=False),
    sa.Index("lti_tickets_by_expiry", "expires_at"),
)
