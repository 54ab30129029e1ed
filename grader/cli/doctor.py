"""`grader doctor`: tries each protection for real, in a child like any submission's."""

import pickle
import platform
import sys
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from grader.errors import SandboxError
from grader.formats.text import GREEN, RED, Style
from grader.i18n import _
from grader.limits import Limits
from grader.sandbox import child
from grader.sandbox.launch import Forker, Launcher, Profile
from grader.sandbox.session import Session

_PROFILE = Profile(("os", "socket", "sys"), Limits(call_seconds=0.1))


def run(options: Namespace) -> int:
    style = Style.of(sys.stdout)
    print(f"Python {platform.python_version()}, {platform.system()} {platform.release()}\n")
    protections = {
        "files": _("Files cannot be opened"),
        "network": _("The network cannot be reached"),
        "fork": _("Processes cannot be created"),
        "exec": _("Programs cannot be run"),
        "signals": _("Signals cannot be sent"),
        "memory": _("Memory is limited"),
        "time": _("CPU time is limited"),
    }
    try:
        with closing(Forker(_PROFILE)) as launcher:
            working = {name: _works(launcher, name) for name in protections}
    except SandboxError as error:
        working = dict.fromkeys(protections, False)
        print(_("The sandbox cannot start: {cause}").format(cause=error), end="\n\n")
    for name, title in protections.items():
        print(style.paint("✓", GREEN) if working[name] else style.paint("✗", RED), title)
    if all(working.values()):
        print("\n" + _("Kernel isolation (seccomp) works on this host."))
        return 0
    advice = _(
        "Kernel isolation does not work on this host. It needs Linux with seccomp, and the "
        "libseccomp library (the package libseccomp2 or libseccomp). To check your own code "
        "without it, use --isolation process."
    )
    print("", *style.wrap(advice), sep="\n")
    return 3


def _works(launcher: Launcher, name: str) -> bool:
    source = Path(child.__file__).with_name("probes.py").read_text(encoding="utf-8")
    with Session(launcher, _PROFILE.limits, source, "is_refused") as session:
        if not session.resume():
            return False
        (outcome,) = session.call([pickle.dumps((name,), pickle.HIGHEST_PROTOCOL)], with_text=False)
    return outcome.kind == "cpu" if name == "time" else outcome.answer is True
