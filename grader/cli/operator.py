"""An operator's commands: `serve`, `worker`, `lti` and `doctor`."""

from argparse import Namespace

from grader.cli.options import Commands
from grader.i18n import _

_PLATFORM_DETAILS = {
    "--issuer": ("URL", "the platform's issuer, also called its platform id"),
    "--client-id": ("ID", "the id that the platform gave to the grader"),
    "--deployment-id": ("ID", "one installation on the platform, or * for all. Run again for more"),
    "--auth-url": ("URL", "where the platform takes a login (its OpenID Connect endpoint)"),
    "--token-url": ("URL", "where the platform gives access tokens"),
    "--jwks-url": ("URL", "where the platform publishes its keys"),
}


def add_commands(commands: Commands) -> None:
    """Declares them."""
    shared = "--course --seed --isolation --jobs"
    summary = _("serve the exercise pages and the API")
    parser = commands.add("serve", _serve, summary, f"{shared} --data")
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    parser.add_argument("--port", type=port, default=8000, help="default: %(default)s")
    parser.epilog = "Its other settings are environment variables: see docs/deployment.md."
    commands.add("worker", _worker, _("grade a platform's submissions from a queue"), shared)
    _add_lti_commands(commands.group("lti", _("connect course platforms by LTI 1.3")))
    commands.add("doctor", _doctor, _("say which protections work on this host"))


def _add_lti_commands(lti: Commands) -> None:
    """Each works on the server's database, whether or not the server is running."""
    summary = "print a one-time address for Dynamic Registration"
    add = lti.add("invite", _lti, summary, "--data").add_argument
    add("--url", help="the grader's public address (default: GRADER_PUBLIC_URL)")

    summary = "register a platform by hand, or add a deployment to one"
    parser = lti.add("add", _lti, summary, "--data")
    parser.epilog = "Addresses must be https. Plain http is accepted for loopback only."
    for name, (metavar, meaning) in _PLATFORM_DETAILS.items():
        parser.add_argument(name, required=True, metavar=metavar, help=meaning)

    lti.add("list", _lti, "list the registered platforms", "--data")

    summary = "end a platform's launches and scores; attempts are kept"
    add = lti.add("remove", _lti, summary, "--data").add_argument
    add("id", metavar="ID", help="the platform's id, from `grader lti list`")

    summary = "sign with a new key; the old one stays published a week"
    add = lti.add("rotate", _lti, summary, "--data").add_argument
    add("--revoke", action="store_true", help="withdraw the old keys at once, as after a leak")


def port(text: str) -> int:
    """A TCP port. A refusal quotes this function's name."""
    if int(text) not in range(2**16):
        raise ValueError(text)
    return int(text)


def _serve(options: Namespace) -> int:
    from grader.cli.serving import serve

    return serve(options)


def _worker(options: Namespace) -> int:
    from grader.cli.serving import worker

    return worker(options)


def _lti(options: Namespace) -> int:
    from grader.cli.lti import add, invite, list_platforms, remove, rotate

    runs = {
        "invite": invite,
        "add": add,
        "list": list_platforms,
        "remove": remove,
        "rotate": rotate,
    }
    return runs[options.command](options)


def _doctor(options: Namespace) -> int:
    from grader.cli.doctor import examine

    return 0 if examine() else 3
