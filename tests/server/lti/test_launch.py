import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.server.internals import KEY_FETCH_GAP
from tests.server.lti.mock_platform import (
    ROLE,
    TEACHER,
    MockPlatform,
    hand_in,
    key,
    notice,
    query_of,
)
from tests.server.quick import QuickServer
from tests.server.running import TOKEN
from tests.server.visiting import browser


@pytest.fixture(scope="module")
def platform(embedded):
    with MockPlatform(embedded) as mock:
        mock.id = mock.add().stdout.split()[0]
        yield mock


def attempts(platform, sub):
    return platform.tool.http.get(f"/v1/learners/lti:{platform.id}:{sub}/attempts").json()[
        "attempts"
    ]


def may_be_framed(response):
    return "frame-ancestors" not in response.headers["content-security-policy"]


def test_login_redirects_with_all_that_the_platform_needs(platform):
    fields = {"iss": platform.url, "login_hint": "a&b", "lti_message_hint": "c d"}
    response = browser.get(f"{platform.tool.url}/lti/login", params=fields)
    asked = query_of(response.headers["location"])
    assert asked.pop("state") and asked.pop("nonce") and "set-cookie" not in response.headers
    assert asked == {
        "site": "1",
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": f"{platform.tool.url}/lti/launch",
        "login_hint": "a&b",
        "lti_message_hint": "c d",
    }
    assert "`<b>`" in notice(unknown := platform.login(iss="<b>")) and "<b>" not in unknown.text
    assert "`other`" in notice(platform.login(client_id="other"))
    assert "login_hint" in notice(platform.login(login_hint=""))


def test_a_launch_opens_the_lesson_in_the_users_language(platform):
    lesson = platform.open(
        {"sub": "reader", "name": "<Reader>\0", "aud": [platform.client_id, "other"]}
        | {"azp": platform.client_id, "iat": int(time.time()) + 20},
        launch_presentation={"locale": "ru-RU"},
    )
    page = browser.get(lesson)
    assert '<html lang="ru">' in page.text and "&lt;Reader&gt;" in page.text
    assert hand_in(lesson).status_code == 303 and len(attempts(platform, "reader")) == 1
    assert "нет задания" in notice(platform.launch({"locale": "ru"}, custom={"exercise": "x"}))
    log = platform.tool.log_path.read_text()
    assert "Reader" not in log and query_of(lesson)["lesson"] not in log


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"algorithm": "none"}, "RS256"),
        ({"algorithm": "HS256", "signer": "s" * 32}, "RS256"),
        ({"changes": {"iss": "https://other.example.org"}}, "issuer"),
        ({"changes": {"aud": "other"}}, "audience"),
        ({"changes": {"azp": "other"}}, "audience"),
        ({"changes": {"exp": 1000}}, "expired"),
        ({"changes": {"iat": 2**33}}, "future"),
        ({"changes": {"exp": None}}, "exp"),
        ({"changes": {"exp": []}}, "not valid"),
        ({"changes": {"nonce": "other"}}, "nonce"),
        ({"changes": {"sub": None}}, "anonymous"),
        ({"changes": {"sub": "a\0"}}, "sub"),
        ({"deployment_id": "d9"}, "`d9`"),
        ({"version": "1.1"}, "version"),
        ({"message_type": "LtiOther"}, "message type"),
        ({"resource_link": None}, "resource_link"),
        ({"roles": "Instructor"}, "roles"),
        ({"custom": []}, "names no exercise"),
        ({"custom": {"exercise": "absent"}}, "`absent`"),
        *(
            ({"custom": {"exercise": "pick_profile", name: value}}, f"`{name}` must")
            for name, values in {
                "max_attempts": (0, "-2", "two", 1.5, True, "9" * 30, "$3"),
                "due": ("tomorrow", "2030-01-01", "2030-01-01T10:00", 2030, "9999-12-31T23:59Z"),
            }.items()
            for value in values
        ),
    ],
)
def test_a_faulty_launch_is_refused_with_its_cause(platform, changes, cause):
    response = platform.launch(**changes)
    assert 400 <= response.status_code < 500 and cause in notice(response)
    assert may_be_framed(response)


def test_a_launch_needs_its_own_state_and_works_once(platform):
    form = platform.form()
    assert "state" in notice(platform.post(form | {"state": form["state"][1:]}))
    assert "nonce" in notice(platform.post(form | {"state": platform.form()["state"]}))
    assert "not valid" in notice(platform.post(form | {"id_token": "a.b.c"}))
    assert "login_required" in notice(platform.post({"error": "login_required"}))
    assert platform.post(form).status_code == 303
    assert "already used" in notice(platform.post(form))


def test_keys_are_cached_and_forgeries_neither_flood_nor_block_a_rotation(embedded):
    with MockPlatform(embedded) as platform:  # its own, to which no other test's score is going
        platform.add()
        platform.open()
        platform.requests.clear()
        platform.open()
        assert platform.requests == []
        forged = [platform.form(signer=key("forger"), kid=kid) for kid in (None, *"abcdefghijk")]
        started = time.monotonic()
        with ThreadPoolExecutor(len(forged)) as pool:
            assert all("signature" in notice(each) for each in pool.map(platform.post, forged))
        # However slowly they arrive, a gap lies between any two fetches.
        assert len(platform.requests) <= 1 + (time.monotonic() - started) / KEY_FETCH_GAP
        platform.kid = "second"
        assert "lesson" in query_of(platform.open())


def test_a_key_set_that_cannot_be_read_is_named(embedded):
    with MockPlatform(embedded) as mock:
        mock.add()
        mock.answers = {"/jwks": (404, {})}
        assert f"`{mock.url}/jwks` answered with the status 404" in notice(mock.launch())
        form = mock.form()
    assert "cannot reach" in notice(mock.post(form))


ADMINISTRATOR = "institution/person#Administrator"


@pytest.mark.parametrize(
    ("roles", "taken_for"),
    [
        (["membership#Instructor"], "staff"),
        (["membership#Administrator"], "staff"),
        (["membership#ContentDeveloper"], "staff"),
        (["membership/Instructor#TeachingAssistant"], "staff"),
        (["membership#Instructor", "membership#Learner"], "staff"),
        ([ADMINISTRATOR, "system/person#User"], "staff"),
        ([ADMINISTRATOR, "membership#Learner"], "learner"),
        (["membership/Instructor#TeachingAssistant", "membership#Learner"], "learner"),
        (["membership#ContentDeveloper", "membership#Learner"], "learner"),
        (["membership#Mentor", "membership#Learner"], "learner"),
        (["institution/person#Instructor", "membership#Learner"], "learner"),
        (["membership/Learner#Instructor"], "learner"),
        ([], "learner"),
        (["membership#Mentor"], "neither"),
        ([ADMINISTRATOR, "membership#Mentor"], "staff"),
        (["institution/person#Instructor"], "neither"),
        (["system/person#Administrator"], "neither"),
    ],
)
def test_roles_decide_who_is_staff_and_who_is_in_the_class(platform, roles, taken_for):
    user = {"roles": [ROLE + each for each in roles], "context": {"id": str(roles)}}
    opened = platform.open({"name": "Newcomer"}, **user)
    assert ("/staff?" in opened) == (taken_for == "staff")
    assert browser.get(opened).status_code == 200
    picker = platform.launch(**platform.picking(), **user)
    assert picker.status_code == (303 if taken_for == "staff" else 403)
    table = browser.get(platform.open(**user | {"roles": TEACHER}))
    assert ("Newcomer" in table.text) == (taken_for == "learner")


def test_staff_see_their_own_class_before_any_learner_comes(platform):
    def staff_page(context, title):
        link = {"id": title, "title": title}
        return browser.get(platform.open(roles=TEACHER, context=context, resource_link=link))

    pages = [
        staff_page({"id": "new"}, "Alpha"),
        staff_page(None, "Beta"),
        staff_page(None, "Gamma"),
    ]
    shown = [[title for title in ("Alpha", "Beta", "Gamma") if title in e.text] for e in pages]
    assert shown == [["Alpha"], ["Beta"], ["Gamma"]] and all(map(may_be_framed, pages))


def test_attempts_belong_to_one_link_of_one_course_of_one_platform(platform):
    once = {"changes": {"sub": "twin"}, "custom": {"exercise": "pick_profile", "max_attempts": 1}}
    with MockPlatform(platform.tool) as other:
        other.add()
        other.add(deployment_id="d2")
        lessons = [
            platform.open(**once),
            platform.open(**once, context={"id": "another"}),
            platform.open(**once, resource_link={"id": "another"}),
            other.open(**once),
            other.open(**once, deployment_id="d2"),
        ]
    assert [hand_in(each).status_code for each in lessons] == [303] * 5
    assert hand_in(platform.open(**once), "# other code").status_code >= 400
    assert len(attempts(platform, "twin")) == 3


@pytest.mark.parametrize(
    ("due", "is_late"),
    [("", False), ("$Canvas.assignment.dueAt.iso8601", False), ("2999-01-01T00:00:00Z", False)]
    + [(past, True) for past in ("2020-01-01T00:00:00+03:00", "2020-01-01 00:00:00 -0700", 16e8)],
)
def test_a_deadline_in_each_form(platform, due, is_late):
    custom = {"exercise": "pick_profile", "due": due, "max_attempts": "$Canvas.a.b"}
    hand_in(platform.open({"sub": "timed"}, custom=custom, resource_link={"id": f"due {due}"}))
    assert attempts(platform, "timed")[0]["late"] == is_late


def test_only_pages_that_a_launch_leads_to_may_be_framed(platform):
    lesson, url = platform.open(), platform.tool.url
    assert may_be_framed(browser.get(lesson)) and may_be_framed(hand_in(lesson))
    assert may_be_framed(browser.get(lesson.replace("pick_profile", "diagonal_scan", 1)))
    others = [platform.tool.link("plain"), f"{url}/exercises/pick_profile"]
    others += [f"{url}/?lesson={query_of(lesson)['lesson']}", lesson.replace("lesson=", "lesson=x")]
    assert not any(may_be_framed(browser.get(each)) for each in others)
    assert browser.post(lesson, headers={"Origin": platform.url}).status_code == 403


@pytest.mark.cluster
def test_two_servers_share_logins_nonces_and_keys(postgresql):
    public = "https://school.example.org/grader"
    settings = {"api_token": TOKEN, "database_url": postgresql.new_database(), "public_url": public}
    with QuickServer(**settings) as one, QuickServer(**settings) as two, MockPlatform(one) as mock:
        mock.add()
        assert query_of(mock.login().headers["location"])["redirect_uri"] == f"{public}/lti/launch"
        form = mock.form()
        with ThreadPoolExecutor(6) as pool:
            answers = [*pool.map(lambda server: mock.post(form, server), [one, two] * 3)]
        assert sorted(each.status_code for each in answers) == [303] + [401] * 5
        lesson = mock.post(mock.form(), two).headers["location"]
        assert lesson.startswith(f"{public}/exercises/pick_profile?")
        before = two.http.get("/lti/jwks").json()["keys"]
        assert mock.command("rotate").returncode == 0
        after = one.http.get("/lti/jwks").json()["keys"]
        assert after[1:] == before and two.http.get("/lti/jwks").json()["keys"] == after
        hand_in(lesson.replace(public, two.url))
        assert mock.scores_of("learner")
