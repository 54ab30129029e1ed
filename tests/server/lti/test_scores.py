import shutil
from datetime import datetime

import pytest

from tests.helpers import eventually, solution
from tests.server.courses import IDENTITY, THIRDS, faulty_exercise, write
from tests.server.internals import DATE_VARIABLES, schema, transaction
from tests.server.lti.mock_platform import AGS, SCOPE, TEACHER, MockPlatform, hand_in
from tests.server.quick import QuickServer
from tests.server.running import TOKEN, small_copy_of_the_course

WRONG = solution("return None")


@pytest.fixture(scope="module")
def tool(tmp_path_factory):
    """A server of its own, since a regrade touches every learner. Its `task` can fail."""
    course = write(tmp_path_factory.mktemp("scores"), faulty_exercise("task"))
    shutil.copytree(small_copy_of_the_course(), course, dirs_exist_ok=True)
    with QuickServer("--course", course, api_token=TOKEN, retry_seconds=0.2) as server:
        yield server


@pytest.fixture
def platform(tool):
    with MockPlatform(tool) as mock:
        mock.id = mock.add().stdout.split()[0]
        yield mock


def undelivered(platform):
    """The causes that the staff pages show."""
    ours = schema.outbox.select().filter_by(destination=f"lti:{platform.id}")
    with transaction(platform.tool.database_url) as db:
        return " ".join(row.error or "" for row in db.execute(ours))


def newest(platform, sub="learner"):
    found = platform.tool.http.get(f"/v1/learners/lti:{platform.id}:{sub}/attempts").json()
    return platform.tool.finished(found["attempts"][0]["id"])


def test_the_best_score_is_sent_in_order_and_again_after_a_regrade(platform):
    lesson = platform.open()
    hand_in(lesson, WRONG)
    platform.scores_of("learner")
    hand_in(lesson)
    platform.scores_of("learner", 2)
    best = newest(platform)
    hand_in(platform.open(), WRONG)
    newest(platform)
    assert len(platform.scores) == 2 and len(platform.assertions) == 1
    platform.tokens.clear()
    platform.tool.http.post("/v1/exercises/pick_profile/regrade").raise_for_status()
    low, high, again = platform.scores_of("learner", 3)
    assert low["scoreGiven"] < high["scoreGiven"] == again["scoreGiven"] == again["scoreMaximum"]
    assert low["timestamp"] < high["timestamp"] < again["timestamp"]
    assert again["to"] == "/items/7/scores?type=a%2Fb" and len(platform.assertions) == 2
    assert (again["activityProgress"], again["gradingProgress"]) == ("Completed", "FullyGraded")
    sent = again["submission"]["submittedAt"]
    assert again["https://canvas.instructure.com/lti/submission"]["submitted_at"] == sent
    gap = datetime.fromisoformat(best["submitted_at"]) - datetime.fromisoformat(sent)
    assert abs(gap.total_seconds()) < 0.002


@pytest.mark.slow
def test_a_score_outlasts_refusals_and_follows_no_redirect(platform):
    platform.answers = {"/token": (400, {"error": "invalid_client"})}
    lesson = platform.open()
    hand_in(lesson, WRONG)
    eventually(lambda: "access token.\n" in (why := undelivered(platform)) and "invalid_c" in why)
    platform.answers = {"/items/7/scores": (307, "Secret Name")}
    hand_in(lesson)
    newest(platform)
    eventually(lambda: "307" in undelivered(platform))
    platform.answers = {}
    eventually(lambda: [e for e in platform.scores if e["scoreGiven"] == e["scoreMaximum"]])
    assert ("POST", "/elsewhere") not in platform.requests
    log = platform.tool.log_path.read_text()
    assert "Secret Name" not in log and "access-" not in log


def test_staff_learn_why_no_score_goes_and_a_later_launch_sends_it(platform):
    hand_in(platform.open({AGS: {"scope": [SCOPE + "lineitem"], "lineitems": f"{platform.url}/i"}}))
    eventually(lambda: "the gradebook's columns" in undelivered(platform))
    platform.open({AGS: {"lineitem": "http://lms.invalid/items/7"}})
    eventually(lambda: "not an https address" in undelivered(platform))
    platform.open()
    assert platform.scores_of("learner")


def test_a_fault_of_ours_sends_nothing(platform):
    lesson = platform.open(custom={"exercise": "task"})
    hand_in(lesson, "def f(x): return")
    assert newest(platform)["state"] == "errored"
    hand_in(lesson, IDENTITY)
    (only,) = platform.scores_of("learner")
    assert only["scoreGiven"] == only["scoreMaximum"]


@pytest.mark.slow
def test_a_link_that_gets_another_exercise_sends_only_that_ones_score(platform):
    hand_in(earlier := platform.open(), WRONG)
    platform.scores_of("learner")
    platform.open(roles=TEACHER, custom={"exercise": "task"})
    assert hand_in(earlier).status_code == 401
    assert platform.scores_of("learner", 2)[-1]["gradingProgress"] == "NotReady"
    hand_in(platform.open(custom={"exercise": "task"}), IDENTITY)
    platform.scores_of("learner", 3)
    for exercise in ("pick_profile", "task"):
        platform.tool.http.post(f"/v1/exercises/{exercise}/regrade").raise_for_status()
    assert [e.get("scoreMaximum") for e in platform.scores_of("learner", 4)] == [14, None, 1, 1]
    platform.open()
    assert platform.scores_of("learner", 5)[-1]["scoreMaximum"] == 14


@pytest.mark.parametrize("picked", [True, False])
def test_a_teachers_launch_changes_the_limit_and_only_a_picked_deadline(platform, picked):
    def rules(year, most):
        link = {"exercise": "pick_profile", "due": f"{year}-01-01T00:00:00Z", "max_attempts": most}
        return link | (DATE_VARIABLES if picked else {})

    hand_in(usual := platform.open(custom=rules(2020, 5)))
    hand_in(own := platform.open({"sub": "own"}, custom=rules(2021, -1)))
    assert newest(platform)["late"] and newest(platform, "own")["late"]
    platform.open(roles=TEACHER, custom=rules(2099, 1))
    assert newest(platform)["late"] == newest(platform, "own")["late"] != picked
    assert not picked or platform.scores_of("learner")[0]["scoreGiven"] == 14
    assert [hand_in(each, WRONG).status_code for each in (usual, own)] == [403, 303]


@pytest.mark.parametrize(("path", "taken_back"), [("items", None), ("api/lti_consumer/v1", 0)])
def test_scores_follow_a_links_new_column_and_only_open_edx_gets_zeros(platform, path, taken_back):
    hand_in(platform.open())
    platform.scores_of("learner")
    moved = {AGS: {"scope": [SCOPE + "score"], "lineitem": f"{platform.url}/{path}/8"}}
    platform.open(moved, roles=TEACHER)
    assert platform.scores_of("learner", 2)[1]["to"] == f"/{path}/8/scores"
    platform.open(moved, roles=TEACHER, custom={"exercise": "task"})
    assert platform.scores_of("learner", 3)[2].get("scoreGiven") == taken_back


def test_one_refusal_with_a_long_pause_holds_back_no_other_score(platform):
    platform.answers = {"/items/7/scores": (503, "")}
    hand_in(platform.open())
    eventually(lambda: "503" in undelivered(platform))
    platform.answers = {}
    hand_in(platform.open({"sub": "next"}))
    assert platform.scores_of("next") and len(platform.scores) == 1


@pytest.mark.slow
def test_an_exercise_that_is_gone_loses_neither_a_learners_code_nor_the_staff_pages(small):
    shutil.copytree(small / "cases/task", small / "cases/other")
    shutil.copy(small / "reference/task.py", small / "reference/other.py")
    with QuickServer("--course", small, api_token=TOKEN) as tool, MockPlatform(tool) as platform:
        platform.add()
        lesson = platform.open(custom={"exercise": "task"})
        tool.kill()
        shutil.rmtree(small / "cases/task")
        tool.start()
        refused = hand_in(lesson, "# an hour of work")
        assert refused.status_code == 404 and "# an hour of work" in refused.text
        assert "/staff?" in platform.open(roles=TEACHER, custom={"exercise": "task"})
        assert platform.launch(roles=TEACHER, custom={"exercise": "tsak"}).status_code == 404


@pytest.mark.slow
def test_partial_credit_reaches_the_page_the_api_and_the_gradebook(tmp_path):
    course = write(
        tmp_path,
        {"reference/pick_profile.py": IDENTITY, "cases/pick_profile/exercise.yaml": THIRDS},
    )
    with QuickServer("--course", course, api_token=TOKEN) as tool, MockPlatform(tool) as platform:
        platform.id = platform.add().stdout.split()[0]
        hand_in(lesson := platform.open(), "def f(x): return 2")
        (sent,) = platform.scores_of("learner")
        stored = newest(platform)
        page = tool.http.post("/exercises/pick_profile", data={"source": "def f(x): return 2"})
        assert "0.33/1" in tool.http.get(lesson).text
    assert (sent["scoreGiven"], sent["scoreMaximum"]) == (stored["score"], 1) == (0.333333333, 1)
    assert stored["report"]["checks"][0]["cases_passed"] == 1
    assert "1 of 3 cases passed, score 0.33/1" in page.text
