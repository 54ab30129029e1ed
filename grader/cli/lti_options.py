"""The subcommands and options of `grader lti`."""

from argparse import ArgumentParser

from grader import i18n

_DETAILS = {
    "issuer": ("URL", "the platform's issuer, also called its platform id"),
    "client-id": ("ID", "the id that the platform gave to the grader"),
    "deployment-id": ("ID", "one installation on the platform, or * for all. Run again for more"),
    "auth-url": ("URL", "where the platform takes a login (its OpenID Connect endpoint)"),
    "token-url": ("URL", "where the platform gives access tokens"),
    "jwks-url": ("URL", "where the platform publishes its keys"),
}


def add_commands(parser: ArgumentParser) -> None:
    """Each works on the server's database, whether or not the server is running."""
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, handler: str, summary: str) -> ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.set_defaults(handler=f"lti:{handler}")
        where = "as for `grader serve` (default: %(default)s). GRADER_DATABASE_URL overrides it"
        sub.add_argument("--data", metavar="DIR", default="grader-data", help=where)
        sub.add_argument("--lang", choices=i18n.LANGUAGES, help="the language of refusals")
        return sub

    invite = command("invite", "invite", "print a one-time address for Dynamic Registration")
    invite.add_argument("--url", help="the grader's public address (default: GRADER_PUBLIC_URL)")
    add = command("add", "add", "register a platform by hand, or add a deployment to one")
    add.epilog = "Addresses must be https. Plain http is accepted for loopback only."
    for name, (metavar, meaning) in _DETAILS.items():
        add.add_argument(f"--{name}", required=True, metavar=metavar, help=meaning)
    command("list", "list_platforms", "list the registered platforms")
    remove = command("remove", "remove", "end a platform's launches and scores; attempts are kept")
    remove.add_argument("id", metavar="ID", help="the platform's id, from `grader lti list`")
    rotate = command("rotate", "rotate", "sign with a new key; the old one stays published a week")
    rotate.add_argument(
        "--revoke", action="store_true", help="withdraw the old keys at once, as after a leak"
    )
