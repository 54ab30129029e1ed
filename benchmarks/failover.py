"""LTI learners on two servers behind nginx, while one server is killed and the platform is down.

It fails unless every learner's best score reaches the gradebook and nobody passes the limit.
"""

import html
import random
import re
import shutil
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import httpx
import sqlalchemy as sa

from benchmarks import common
from grader.server.store.database import Database
from grader.server.store.schema import outbox, submissions
from tests.helpers import eventually, write_course
from tests.server import running
from tests.server.lti.lms.running import Lms

LEARNERS = [f"learner-{number}" for number in range(200)]
AT_ONCE = 4  # learners
LIMIT = 3
BURST = 5  # attempts that a learner sends together, after the first
OUTAGE_SECONDS = 20
CHECKS = 10
LINK = "homework"


def write_exercise(folder: Path) -> Path:
    checks = [{"id": f"c{x}", "cases": [{"args": [x]}]} for x in range(CHECKS)]
    return Path(write_course(folder, str({"function": "f", "checks": checks})))


class Learners:
    """Do what their browsers would. The score of each solution is known without grading it."""

    def __init__(self, http: httpx.Client, lms: Lms) -> None:
        self._http, self._lms = http, lms
        self._lessons: dict[str, httpx.URL] = {}
        self.sent: dict[str, tuple[str, float]] = {}  # by source: its learner and its grade
        self.answers: dict[str, int] = {}  # by source
        self.repeated: list[str] = []

    def launch(self, learner: str) -> None:
        def value(pattern: str, page: httpx.Response) -> str:
            (found,) = re.findall(f'{pattern}="(.*?)"', page.raise_for_status().text)
            return html.unescape(found)

        login = value("src", self._http.get(self._lms.page(LINK, learner)))
        form = self._http.get(login, follow_redirects=True)
        fields = {name: value(f'name="{name}" value', form) for name in ("id_token", "state")}
        opened = self._http.post(value("action", form), data=fields, follow_redirects=True)
        self._lessons[learner] = opened.raise_for_status().url

    def send(self, learner: str, number: int) -> None:
        """After a failure it sends the same form again, as the page asks a learner to."""
        label = f"{learner}-{number}"
        passed = random.Random(label).randint(0, CHECKS)
        source = f"def f(x):\n    return x if x < {passed} else None  # {label}\n"
        self.sent[source] = learner, passed / CHECKS
        form = {"source": source}
        while (answer := self._http.post(self._lessons[learner], data=form)).is_server_error:
            self.repeated.append(source)
            assert self.repeated.count(source) < 30, answer
            time.sleep(1)
        self.answers[source] = answer.status_code

    def begin(self, learner: str) -> None:
        self.launch(learner)
        self.send(learner, 0)

    def burst(self, learner: str) -> None:
        with ThreadPoolExecutor(BURST) as together:
            list(together.map(self.send, [learner] * BURST, range(1, BURST + 1)))


def unfinished(database: Database) -> tuple[int, int]:
    """The attempts that are not yet graded, and the scores that are not yet delivered."""
    count = sa.select(sa.func.count())
    with database.transaction() as db:
        ungraded = db.execute(count.where(submissions.c.state != "graded")).scalar_one()
        return ungraded, db.execute(count.select_from(outbox)).scalar_one()


def judge(learners: Learners, lms: Lms, database: Database) -> common.Rows:
    with database.transaction() as db:
        stored = [source.decode() for source in db.scalars(sa.select(submissions.c.source))]
    accepted = [source for source, status in learners.answers.items() if status == 303]
    earned = defaultdict(list)
    for learner, grade in map(learners.sent.__getitem__, accepted):
        earned[learner].append(grade)
    grades = lms.grades(LINK)
    arrived = sum(grades.get(learner) == max(earned[learner]) for learner in LEARNERS)
    used = Counter(learners.sent[source][0] for source in stored)
    statuses = Counter(learners.answers.values())
    assert sorted(stored) == sorted(accepted), "what is stored is not what was accepted"
    assert used == dict.fromkeys(LEARNERS, LIMIT) and set(statuses) == {303, 403}
    assert arrived == len(LEARNERS)
    yield "Best scores that reached the gradebook", f"{arrived} of {len(LEARNERS)}"
    counts = f"{statuses[303]}, {statuses[403]}, {len(learners.repeated)}"
    yield "Attempts stored once, refused at the limit, sent again", counts


def measure() -> common.Rows:
    with ExitStack() as stack:
        enter = stack.enter_context
        course = write_exercise(Path(enter(tempfile.TemporaryDirectory())))
        url, proxy = common.start_postgresql(stack), running.Nginx(shutil.which("nginx"))
        settings = {"api_token": running.TOKEN, "database_url": url, "guests": "off"}
        doomed, survivor = (
            enter(running.Server("--course", course, **settings, **proxy.settings))
            for _ in range(2)
        )
        enter(proxy.before(doomed, survivor))
        database, lms = enter(closing(Database(url))), enter(Lms(proxy.url, proxy.certificate))
        lms.register(env={"GRADER_DATABASE_URL": url})
        lms.place(LINK, exercise="task", max_attempts=LIMIT)
        # Each request has a new connection, so that none is closed under it for being idle.
        limits = httpx.Limits(max_keepalive_connections=0)
        http = httpx.Client(verify=proxy.trust, timeout=120, trust_env=False, limits=limits)
        learners, pool = Learners(enter(http), lms), enter(ThreadPoolExecutor(AT_ONCE))
        list(pool.map(learners.begin, LEARNERS))
        bursts = [pool.submit(learners.burst, learner) for learner in LEARNERS]
        bursts[len(bursts) // 4].result()
        with lms.down():
            back_at = time.monotonic() + OUTAGE_SECONDS
            bursts[len(bursts) // 2].result()
            doomed.kill()
            time.sleep(max(0, back_at - time.monotonic()))
        for burst in bursts:
            burst.result()
        eventually(lambda: unfinished(database) == (0, 0), 300)
        yield from judge(learners, lms, database)
