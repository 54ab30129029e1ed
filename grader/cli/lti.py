"""`grader lti`, with which the operator decides which course platforms may use the server."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from grader.cli.common import note
from grader.cli.operator import needing
from grader.errors import UsageError
from grader.escaping import one_line

with needing("server"):
    from grader.server.lti import outgoing, platforms
    from grader.server.lti.outgoing import LtiError
    from grader.server.settings import Settings
    from grader.server.store.database import Database, sqlite_url


@contextmanager
def _database(options: Namespace, may_be_new: bool = False) -> Iterator[Database]:
    url, folder = Settings.read().database_url, Path(options.data)
    if not url and not (folder / "grader.sqlite3").is_file():
        if not may_be_new:
            raise UsageError(f"there is no data in {folder}. Give --data or GRADER_DATABASE_URL")
        note(f"A new database is made in {folder}. Is that the server's --data?")
    with needing("server"), closing(Database(url or sqlite_url(folder))) as database:
        database.migrate()
        try:
            yield database
        except LtiError as refusal:
            raise UsageError(str(refusal)) from None


def _show(platform: platforms.LtiPlatform) -> None:
    print(platform.id)
    details = platform._asdict() | {"deployments": ", ".join(platform.deployments)}
    for name, value in details.items():
        if value:
            print(f"  {name.replace('_', '-'):15}{one_line(value)}")


def invite(options: Namespace) -> int:
    """Prints an address with which one platform can register itself."""
    if not (base_url := str(options.url or Settings.read().public_url or "").rstrip("/")):
        raise UsageError("give the grader's public address, in GRADER_PUBLIC_URL or --url")
    with _database(options, may_be_new=True) as database:
        outgoing.safe_address(base_url)
        print(platforms.invite(database, base_url))
    hours = platforms.INVITATION_HOURS
    note(f"Give this to the platform's administrator. It works once, within {hours} hours.")
    return 0


def add(options: Namespace) -> int:
    """Registers a platform by hand, and prints it."""
    addresses = options.auth_url, options.token_url, options.jwks_url
    new = platforms.LtiPlatform(
        options.issuer, options.client_id, *addresses, (options.deployment_id,)
    )
    with _database(options, may_be_new=True) as database:
        platforms.add(database, new)
        _show(platforms.registered(database)[new.id])
    note("To list learners who have not opened a link, enable Names and Role Provisioning there.")
    return 0


def list_platforms(options: Namespace) -> int:
    """Prints each platform's id and details."""
    with _database(options) as database:
        found = platforms.registered(database)
    for platform in found.values():
        _show(platform)
    if not found:
        note("No platform is registered.")
    return 0


def remove(options: Namespace) -> int:
    """Removes a platform's registration."""
    with _database(options) as database:
        if not platforms.remove(database, options.id):
            raise UsageError(f"there is no platform {options.id}. `grader lti list` gives the ids")
    print(
        "The platform is removed, and its open pages have ended. Its learners' attempts are kept."
    )
    return 0


def rotate(options: Namespace) -> int:
    """Replaces the signing key."""
    with _database(options) as database:
        outgoing.rotate_key(database, options.revoke)
    fate = "is withdrawn" if options.revoke else f"stays published {outgoing.RETIRED_DAYS} days"
    print(f"Every server now signs with a new key. The old one {fate}.")
    return 0
