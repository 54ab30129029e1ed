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
from grader.model.environment import Environment, Limits, Workspace
from grader.model.observation import Ending
from grader.render.text import GREEN, RED, Style
from grader.sandbox import child
from grader.sandbox.launchers import Sandbox
from grader.sandbox.session import Session

# With so little time asleep, the probe of time also fails if computing is taken for sleeping.
_ENVIRONMENT = Environment(
    names=("holds",),
    modules=("mmap", "os", "socket", "sys"),
    limits=Limits(call_seconds=0.2, wall_seconds=0.1, disk_mib=1),
)
_ENDINGS = {"time": Ending.CPU, "disk": Ending.DISK}  # of the probes that never return


def examine() -> bool:
    """Prints each protection, and returns whether those that every exercise needs work."""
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
    if not _shown(style, _ENVIRONMENT, protections):
        advice = _(
            "Kernel isolation does not work on this host. It needs Linux with seccomp, and the "
            "libseccomp library (the package libseccomp2 or libseccomp). To check your own code "
            "without it, use --isolation process."
        )
        print("", *style.wrap(advice), sep="\n")
        return False
    print("\n" + _("Kernel isolation (seccomp) works on this host."), end="\n\n")
    of_workspace = {
        "folder": _("A working folder can be used"),
        "files": _("No file outside it can be opened"),
        "disk": _("What is written is limited"),
    }
    if _shown(style, _ENVIRONMENT._replace(workspace=Workspace()), of_workspace):
        print("\n" + _("Exercises with files (Landlock) work on this host."))
    else:
        advice = _(
            "Exercises with files cannot be graded on this host. They need Linux 5.19 or later "
            "with Landlock turned on, and room in the temporary folder. Other exercises work. To "
            "check your own code without it, use --isolation process."
        )
        print("", *style.wrap(advice), sep="\n")
    return True


def _shown(style: Style, environment: Environment, protections: dict[str, str]) -> bool:
    try:
        with closing(Sandbox("kernel")) as sandbox:
            working = {name: _works(sandbox, environment, name) for name in protections}
    except (SandboxError, OSError) as error:
        working = dict.fromkeys(protections, False)
        print(_("The sandbox cannot start: {cause}").format(cause=error), end="\n\n")
    for name, title in protections.items():
        print(style.paint("✓", GREEN) if working[name] else style.paint("✗", RED), title)
    return all(working.values())


def _works(sandbox: Sandbox, environment: Environment, name: str) -> bool:
    source = Path(child.__file__).with_name("probes.py").read_text(encoding="utf-8")
    steps = StepCompiler((), "").call("holds", ("name",))
    with Session(sandbox, environment, source) as session:
        for _case, seen in session.run_public([Case(steps, pickle.dumps((name,)), public=True)]):
            return seen.last.ending is _ENDINGS.get(name) or seen.last.value is True
    return False
