import pytest

from tests.helpers import write_course
from tests.server.holding import PATIENT, Hold
from tests.server.running import POSTGRESQL_PATH, TOKEN, PostgreSQL, Server

SMALL = "{function: f, checks: [{id: a, cases: [{args: [1]}]}]}"
IDENTITY = "def f(x):\n    return x\n"


@pytest.fixture(scope="session")
def guest():
    with Server(
        lesson_url="https://lms.example.org/{exercise}",
        allowed_hosts="*.example.org",
        api_origins="https://app.example.org:443/",
        embed_origins="https://lms.example.org",
        rate_limit="off",
    ) as server:
        yield server


@pytest.fixture(scope="session")
def embedded():
    with Server(api_token=TOKEN) as server:
        yield server


@pytest.fixture(scope="session")
def initdb(program):
    return program("initdb", POSTGRESQL_PATH)


@pytest.fixture(scope="session")
def postgresql(initdb):
    with PostgreSQL(initdb) as database:
        yield database


@pytest.fixture
def small(tmp_path):
    """A course that loads at once, for tests that start servers of their own."""
    return write_course(tmp_path / "small", SMALL)


@pytest.fixture
def patient(tmp_path):
    """The arguments of a server on which `hold` works. The second is its course."""
    return "--course", write_course(tmp_path / "patient", PATIENT), "--isolation", "process"


@pytest.fixture
def hold(tmp_path):
    yield (held := Hold(tmp_path))
    held.release()
