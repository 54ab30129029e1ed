"""A student's computer with Windows, as near as Wine can make it."""

import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.helpers import ROOT

_PATIENCE = 240


class Windows:
    """The grader's wheel in a venv, in a folder whose name has a space and Cyrillic letters."""

    def __init__(self, wine, folder):
        self._wine = wine
        self._variables = {"WINEPREFIX": str(folder / "prefix"), "WINEDEBUG": "-all"}
        self.home = folder / "Иван Петров"
        self.home.mkdir()
        self.python = self.home / "venv/Scripts/python.exe"

    def install(self, python):
        # Wine's own services outlive the command that starts them, and would hold its pipes.
        self._serve("--persistent")
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.start("wineboot", "--init", **quiet).wait(_PATIENCE)
        with tempfile.TemporaryDirectory() as built:
            pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", built, ROOT]
            subprocess.run(pip, check=True)
            (wheel,) = Path(built).glob("*.whl")
            # Wine 8 lacks functions of the C library that NumPy 2 needs.
            packages = (f"Z:{wheel}[vision]", "numpy<2", "ipython")
            for command in (
                [python, "-m", "venv", "venv"],
                [self.python, "-m", "pip", "install", "--no-compile", *packages],
            ):
                status, output, errors = self.run(*command)
                assert status == 0, output + errors

    def _environment(self, variables=None):
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("PYTHON", "GRADER_", "LC_", "LANG", "XDG_CACHE", "DISPLAY"))
        }
        # Wine takes the encoding of file names from the locale.
        return inherited | {"LC_CTYPE": "C.UTF-8"} | self._variables | (variables or {})

    def _serve(self, option):
        Path(self._variables["WINEPREFIX"]).mkdir(exist_ok=True)
        subprocess.run(["wineserver", option], env=self._environment(), check=True)

    def start(self, *command, variables=None, **streams):
        """Python under Wine starts only on pipes."""
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
        environment = self._environment(variables)
        return subprocess.Popen([self._wine, *command], cwd=self.home, env=environment, **streams)

    def run(self, *command, given=b"", variables=None):
        """The exit status, the output and the errors."""
        process = self.start(*command, variables=variables)
        try:
            streams = process.communicate(given, _PATIENCE)
        finally:
            process.kill()
        return process.returncode, *(each.decode().replace("\r\n", "\n") for each in streams)

    def grader(self, *arguments, **options):
        return self.run(self.python.with_name("grader.exe"), *arguments, **options)

    def interpreters(self):
        """The command lines of this computer's running Pythons, by their ids on Linux."""
        found, mark = {}, os.fsencode("WINEPREFIX=" + self._variables["WINEPREFIX"])
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                command = (process / "cmdline").read_bytes()
                if b"python.exe" in command and mark in (process / "environ").read_bytes():
                    found[int(process.name)] = os.fsdecode(command)
        return found

    def shut_down(self):
        self._serve("--kill")
