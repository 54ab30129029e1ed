"""`grader doctor`: tries each protection for real, in a child like any submission's."""

import pickle
import platform
import sys
from contextlib import closing
from pathlib import Path

from grader.course.build.steps import StepCompiler
from grader.errors import SandboxError
from grader.i18n import _
from grader.model.case import Case
from grader.model.environment import Environment
from grader.model.limits import Limits
from grader.model.observation import Ending
from grader.render.text import GREEN, RED, Style
from grader.sandbox import child
from grader.sandbox.launchers import Sandbox
from grader.sandbox.session import Session

# With so little time asleep, the probe of time also fails if computing is taken for sleeping.
_ENVIRONMENT = Environment(
    names=("is_refused",),
    modules=("mmap", "os", "socket", "sys"),
    limits=Limits(call_seconds=0.2, wall_seconds=0.1),
)


def examine() -> bool:
    """Prints each protection, and returns whether all of them work."""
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
        with closing(Sandbox("kernel")) as sandbox:
            working = {name: _works(sandbox, name) for name in protections}
    except SandboxError as error:
        working = dict.fromkeys(protections, False)
        print(_("The sandbox cannot start: {cause}").format(cause=error), end="\n\n")
    for name, title in protections.items():
        print(style.paint("✓", GREEN) if working[name] else style.paint("✗", RED), title)
    if all(working.values()):
        print("\n" + _("Kernel isolation (seccomp) works on this host."))
        return True
    advice = _(
        "Kernel isolation does not work on this host. It needs Linux with seccomp, and the "
        "libseccomp library (the package libseccomp2 or libseccomp). To check your own code "
        "without it, use --isolation process."
    )
    print("", *style.wrap(advice), sep="\n")
    return False


def _works(sandbox: Sandbox, name: str) -> bool:
    source = Path(child.__file__).with_name("probes.py").read_text(encoding="utf-8")
    steps = StepCompiler((), "").call("is_refused", ("name",))
    with Session(sandbox, _ENVIRONMENT, source) as session:
        for _case, seen in session.run_public([Case(steps, pickle.dumps((name,)), public=True)]):
            return seen.last.ending is Ending.CPU if name == "time" else seen.last.value is True
    return False
