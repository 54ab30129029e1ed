import pytest

from tests.helpers import write_course
from tests.server.courses import SMALL
from tests.server.holding import PATIENT, Hold
from tests.server.internals import SHORT_WAITS
from tests.server.quick import QuickServer
from tests.server.running import POSTGRESQL_PATH, TOKEN, PostgreSQL


@pytest.fixture(scope="package")
def guest():
    with QuickServer(
        lesson_url="https://lms.example.org/{exercise}",
        allowed_hosts="*.example.org",
        api_origins="https://app.example.org:443/",
        embed_origins="https://lms.example.org",
        rate_limit="off",
        pauses=SHORT_WAITS,
    ) as server:
        yield server


@pytest.fixture(scope="package")
def embedded():
    with QuickServer(api_token=TOKEN, pauses=SHORT_WAITS) as server:
        yield server


@pytest.fixture(scope="session")
def initdb(program):
    return program("initdb", POSTGRESQL_PATH)


@pytest.fixture(scope="package")
def postgresql(initdb):
    with PostgreSQL(initdb, "--fsync=off") as server:
        yield server


@pytest.fixture(
    scope="module", params=["sqlite", pytest.param("postgresql", marks=pytest.mark.cluster)]
)
def new_database(request, tmp_path_factory):
    """Gives the address of an empty database. Whatever uses it runs once for each kind."""
    if request.param == "postgresql":
        return request.getfixturevalue("postgresql").new_database
    return lambda: f"sqlite:///{tmp_path_factory.mktemp('data')}/grader.sqlite3"


@pytest.fixture
def sqlite(tmp_path):
    """The address of the database that a server with `--data tmp_path` has."""
    return f"sqlite:///{tmp_path}/grader.sqlite3"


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
