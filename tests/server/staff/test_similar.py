"""The staff's pages about similar work, on both databases."""

import os
import signal
import time
from pathlib import Path

import pytest

from tests.helpers import descendants, eventually
from tests.server.internals import schema, transaction
from tests.server.quick import QuickServer
from tests.server.running import TOKEN
from tests.server.visiting import Group, Page
from tests.similarity.samples import DISGUISED, ORIGINAL, OTHERS, invented

pytestmark = pytest.mark.slow

WAITING = "being compared"
LONG = "".join(invented(seed, f"f{seed}") for seed in range(400))  # it takes a while to compare


@pytest.fixture(scope="module")
def server(new_database):
    with QuickServer(api_token=TOKEN, rate_limit="off", database_url=new_database()) as server:
        yield server


@pytest.fixture
def group(server, request):
    return Group(server, request.node.name)


def address(group):
    return group.staff().links("/placements/")[0].replace("?", "/similar?")


def finished(url):
    return eventually(lambda: WAITING not in (page := Page(url)).text and page)


def worker_of(server):
    def look():
        for pid in descendants(server.process.pid):
            try:
                if b"worker.read" in Path(f"/proc/{pid}/cmdline").read_bytes():
                    return pid
            except OSError:
                continue
        return None

    return eventually(look)


def test_the_best_attempts_are_compared_and_a_deleted_learner_vanishes(server, group):
    first = group.send("copied", ORIGINAL.replace("\n", "\r\n"), name="<b>Аня</b>")
    group.send("copied", "def pick_profile(a, b): ...")
    second = group.send("copier", DISGUISED + "# </ol><script>\n", name="Bob")
    group.send("honest", OTHERS[0], name="Cy")
    group.send("deep", "x = " + "-" * 100_000 + "1", name="Dee")
    url = address(group)
    assert WAITING in Page(url).text
    page = finished(url)
    assert "Solutions compared: 3. Similar pairs: 1." in page.text
    assert "<b>Аня</b> · Bob 100%" in page.text and "Dee : Not compared" in page.text
    pair = page.follow("/similar/")
    assert [each.partition("?")[0][-36:] for each in pair.links("/attempts/")] == [
        first["id"][-36:],
        second["id"][-36:],
    ]
    assert '<li value="26" class="alike"><mark>    return best</mark>' in pair.response.text
    assert "<li value=" in pair.response.text and pair.response.text.count("<time") == 2
    for each in (page, pair):
        assert "changes no grade" in each.text
        assert "<b>" not in each.response.text and "<script>" not in each.response.text

    assert server.http.delete("/v1/learners/copier").is_success
    assert pair.again().response.status_code == 404
    outdated = page.again("&done=1").text
    assert "The work has changed" in outdated and "Bob" not in outdated
    assert "Similar pairs: 0." in finished(url).text


def test_a_key_opens_only_its_own_class(server, group):
    for learner in "ab":
        group.send(learner, ORIGINAL)
    url = address(group)
    pair = finished(url).links("/similar/")[0]
    other = Group(server, "another")
    lesson = other.link("a").partition("lesson=")[2]
    for key, status in [(other.staff().url.partition("key=")[2], 404), (lesson, 403), ("", 403)]:
        for page, form in [(url, None), (url, {}), (pair, None)]:
            assert Page(f"{page.partition('?')[0]}?key={key}", form).response.status_code == status
    own = address(other).replace("?", f"/{pair.partition('?')[0].partition('/similar/')[2]}?")
    assert Page(own).response.status_code == 404
    assert Page(url.replace("?", "/%00/x?")).response.status_code == 404


def test_a_killed_comparison_is_said_and_can_be_repeated(server, group):
    group.send("a", LONG)
    Page(url := address(group))
    os.kill(worker_of(server), signal.SIGKILL)
    page = finished(url)
    assert "The comparison failed" in page.text
    assert "Solutions compared: 1." in finished(page.post().url).text


def test_another_servers_comparison_is_left_alone_until_its_lease_lapses(server, group):
    group.send("a", ORIGINAL)
    finished(url := address(group))
    number = int(url.partition("/placements/")[2].partition("/")[0])
    row, held = schema.comparisons.update().filter_by(placement=number), time.time() + 1000
    with transaction(server.database_url) as db:
        db.execute(row.values(started_at=held, finished_at=None))
    assert WAITING in Page(url, {}).text
    later = Group(server, "later in the queue")
    later.send("a", ORIGINAL)
    finished(address(later))
    with transaction(server.database_url) as db:
        still_held = row.filter_by(started_at=held)
        assert db.execute(still_held.values(started_at=1)).rowcount == 1
    assert "Solutions compared: 1." in finished(Page(url, {}).url).text


def test_a_server_that_stops_leaves_its_comparison_to_the_next(new_database):
    settings = {"api_token": TOKEN, "database_url": new_database()}
    with QuickServer(**settings) as server:
        group = Group(server, "class")
        group.send("a", LONG)
        Page(address(group))
        os.kill(worker := worker_of(server), signal.SIGSTOP)  # so it would never end by itself
        server.process.send_signal(signal.SIGTERM)
        server.process.wait(60)
        assert not Path(f"/proc/{worker}").exists()
    with QuickServer(**settings) as server:
        assert "Solutions compared: 1." in finished(address(Group(server, "class"))).text
