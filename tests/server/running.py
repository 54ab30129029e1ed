"""Real servers on loopback, for the tests and the benchmarks."""

import atexit
import functools
import itertools
import json
import os
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
from standardwebhooks import Webhook

from tests.helpers import GRADER, RIGHT, ROOT, eventually

TOKEN = "a-token-for-tests"
SECRET = "whsec_" + "dGVzdHMg" * 4
RELEASED = ROOT / "tests/released"
POSTGRESQL_PATH = os.pathsep.join(map(str, Path("/usr/lib/postgresql").glob("*/bin")))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def http_client(**options):
    """For plain HTTP on loopback, so it loads no certificates.

    It drops an idle connection long before the server would, which could cross a request.
    """
    limits = httpx.Limits(max_connections=100, max_keepalive_connections=20, keepalive_expiry=1)
    return httpx.Client(timeout=90, trust_env=False, verify=False, limits=limits, **options)


@functools.cache
def small_copy_of_the_course(names=("diagonal_scan", "pick_profile")):
    """Only the exercises that the tests use, since a server loads each before it starts."""
    target = Path(tempfile.mkdtemp(prefix="grader-test-course-"))
    atexit.register(shutil.rmtree, target)
    (target / "reference").mkdir()
    for name in names:
        shutil.copytree(ROOT / "cases" / name, target / "cases" / name)
        shutil.copy(ROOT / "reference" / f"{name}.py", target / "reference")
    return target


class Process:
    """A `grader` command whose log goes to a file. Keywords are its GRADER_ settings."""

    ready = "working"

    def __init__(self, *arguments, **settings):
        self.arguments = [str(each) for each in arguments]
        self.settings = {f"GRADER_{name.upper()}": str(value) for name, value in settings.items()}
        self.folder = Path(tempfile.mkdtemp(prefix="grader-test-"))
        self.log_path = self.folder / "log"
        self.temporary = Path(tempfile.mkdtemp(prefix="grader-test-"))
        if "--course" not in self.arguments:
            self.arguments += ["--course", str(small_copy_of_the_course())]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.kill()
        shutil.rmtree(self.folder)
        shutil.rmtree(self.temporary, ignore_errors=True)  # its janitor may be at work there

    def start(self):
        self.launch()
        eventually(lambda: self.events(self.ready) or self.process.poll() is not None)
        assert self.process.poll() is None, self.log_path.read_text()

    def launch(self):
        plain = {k: v for k, v in os.environ.items() if not k.startswith(("GRADER_", "LC_"))}
        self.log_path.write_text("")
        self.process = self.spawn(
            plain | {"LANGUAGE": "en", "TMPDIR": str(self.temporary)} | self.settings
        )

    def spawn(self, environment):
        with self.log_path.open("w") as log:
            return subprocess.Popen(
                [*GRADER, *self.arguments],
                stderr=log,
                cwd=self.folder,
                env=environment,
                start_new_session=True,
            )

    def events(self, name=None):
        lines = self.log_path.read_text().split("\n")[:-1]
        assert all(line.startswith("{") for line in lines), "\n".join(lines)
        return [event for event in map(json.loads, lines) if name in (None, event["event"])]

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


class Server(Process):
    ready = "serving"

    def __init__(self, *arguments, **settings):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        token = {"Authorization": f"Bearer {TOKEN}"} if "api_token" in settings else {}
        self.http = http_client(base_url=self.url, headers=token)
        super().__init__("serve", "--port", self.port, *arguments, **settings)

    def __exit__(self, *exception):
        self.http.close()
        super().__exit__()

    @property
    def database_url(self):
        """For a server that was given no `--data`."""
        usual = f"sqlite:///{self.folder}/grader-data/grader.sqlite3"
        return self.settings.get("GRADER_DATABASE_URL", usual)

    def check(self, source=RIGHT, exercise="pick_profile", **headers):
        body = json.dumps({"source": source})
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers |= {"Content-Type": "application/json"}
        return self.http.post(f"/v1/exercises/{exercise}/check", content=body, headers=headers)

    def submit(self, learner, source=RIGHT, exercise="pick_profile", key=None):
        body = json.dumps({"exercise": exercise, "learner": learner, "source": source})
        headers = {"Content-Type": "application/json"} | ({"Idempotency-Key": key} if key else {})
        return self.http.post("/v1/submissions", content=body, headers=headers)

    def finished(self, submission_id):
        def look():
            found = self.http.get(f"/v1/submissions/{submission_id}").json()
            return found.get("state") in ("graded", "errored") and found

        return eventually(look, 120)

    def graded(self, *arguments, **options):
        return self.finished(self.submit(*arguments, **options).json()["id"])

    def link(self, learner, exercise="pick_profile", **options):
        body = {"exercise": exercise, **options}
        return self.http.post(f"/v1/learners/{learner}/links", json=body).json()["url"]


class Listener:
    """An HTTP server on a thread of this process."""

    def __init__(self, handler):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self._server.socket.listen(64)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()


class Receiver(Listener):
    """Verifies each webhook. It first gives the `answers`, each a status and headers, then 204."""

    def __init__(self, answers=()):
        self.answers, self.tries, self.accepted = list(answers), [], []
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                event = Webhook(SECRET).verify(body, dict(self.headers))
                status, headers = receiver.answers.pop(0) if receiver.answers else (204, {})
                receiver.tries.append((self.path, self.headers["webhook-id"], len(body)))
                receiver.accepted += [event] * (status == 204)
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()

            def log_message(self, *arguments):
                pass

        super().__init__(Handler)
        self.settings = {"webhook_url": f"{self.url}/hook", "webhook_secret": SECRET}


class Daemon:
    """A system server, with a folder and a port of its own."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="grader-test-"))
        self.port = free_port()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)

    def stop(self):
        self.process.send_signal(self.abrupt_signal)
        self.process.wait()


class Redis(Daemon):
    abrupt_signal = signal.SIGKILL

    def __init__(self, *options):
        super().__init__()
        self.options = [str(each) for each in options]

    def start(self):
        """Always empty: it saves nothing."""
        self.url = f"redis://127.0.0.1:{self.port}/0"
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(
            [*command, *self.options], cwd=self.folder, stdout=subprocess.DEVNULL
        )


class PostgreSQL(Daemon):
    abrupt_signal = signal.SIGQUIT  # no checkpoint, so the next start is a crash recovery

    def __init__(self, initdb, *flags):
        super().__init__()
        self._flags, self._numbers = flags, itertools.count()
        self.url = f"postgresql://grader@127.0.0.1:{self.port}/postgres"
        self._bin = Path(initdb).resolve().parent
        self._options = {"cwd": self.folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # it refuses to run as root
            shutil.chown(self.folder, "nobody")
            self._options["user"] = "nobody"
        command = [initdb, "--no-sync", "-A", "trust", "-U", "grader", "-E", "UTF8", "data"]
        subprocess.run(command, check=True, **self._options)

    def start(self):
        address = ["-h", "127.0.0.1", "-p", str(self.port)]
        command = [self._bin / "postgres", "-D", "data", "-k", "", *address, *self._flags]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self._options)
        eventually(lambda: not subprocess.call([self._bin / "pg_isready", "-q", *address]))

    def new_database(self):
        """The address of one more empty database."""
        name = f"test{next(self._numbers)}"
        subprocess.run([self._bin / "createdb", "--maintenance-db", self.url, name], check=True)
        return self.url.removesuffix("postgres") + name


class Nginx(Daemon):
    """deploy/nginx.conf with only its ports and paths changed, and a certificate of its own.

    Make it first, give each server its `settings`, then enter `with proxy.before(*servers)`.
    """

    abrupt_signal = signal.SIGTERM

    def __init__(self, nginx):
        super().__init__()
        self._nginx = nginx
        self.url = f"https://127.0.0.1:{self.port}/grader"
        self.settings = {"public_url": self.url, "trusted_proxies": "127.0.0.1"}
        self.certificate = self.folder / "fullchain.pem"
        self.folder.chmod(0o755)  # under root, its workers run as nobody
        request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=t"
        request += " -addext subjectAltName=IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem"
        subprocess.run(request.split(), cwd=self.folder, check=True, capture_output=True)
        self.trust = ssl.create_default_context(cafile=self.certificate)  # for httpx's `verify`

    def before(self, first, second):
        site = (ROOT / "deploy/nginx.conf").read_text()
        for shipped, ours in {
            "127.0.0.1:8000 ": f"127.0.0.1:{first.port} ",
            "127.0.0.1:8001 ": f"127.0.0.1:{second.port} ",
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "/etc/ssl/grader": str(self.folder),
            "/var/log/nginx": str(self.folder),
        }.items():
            assert shipped in site
            site = site.replace(shipped, ours)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        temporary = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        whole = f"daemon off; pid pid; events {{}} http {{ access_log off; {temporary}\n{site} }}"
        (self.folder / "nginx.conf").write_text(whole)
        return self

    def start(self):
        command = [self._nginx, "-p", self.folder, "-c", "nginx.conf", "-e", "main.log"]
        self.process = subprocess.Popen(command)
        eventually(lambda: (self.folder / "pid").exists() or self.process.poll() is not None)
        assert self.process.poll() is None, self.logs()

    def logs(self):
        return "".join(path.read_text() for path in self.folder.glob("*.log"))
