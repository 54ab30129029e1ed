"""A solution that runs until the test lets it end, so that no test has to outrun a sleep."""

from tests.helpers import eventually

PATIENT = (
    "{function: f, modules: [os], limits: {call_seconds: 60, wall_seconds: 60},"
    " checks: [{id: a, cases: [{args: [1]}]}]}"
)


class Hold:
    """It signals through files, so its server needs `PATIENT` and `--isolation process`."""

    def __init__(self, folder):
        self._started, self._closed = folder / "started", folder / "closed"
        self.close()

    def source(self, answer="x"):
        return (
            "import os, time\n"
            "def f(x):\n"
            f"    os.makedirs({str(self._started)!r}, exist_ok=True)\n"
            f"    while os.path.exists({str(self._closed)!r}):\n"
            "        time.sleep(0.02)\n"
            f"    return {answer}\n"
        )

    def wait_until_reached(self):
        eventually(self._started.exists)

    def close(self):
        self._closed.touch()

    def release(self):
        self._closed.unlink(missing_ok=True)
