"""What pages must hold to with or without a script. `tests/browser` walks them in Chromium."""

import re

import pytest

from errandry_core.web import site
from tests.support.forms import Visitor, form_in
from tests.support.world import SHOP, URL

MARKUP = '<script>alert("x")</script>'
PAGES = [page for area in sorted(set(site.AREAS.values())) for page in site.pages_in(area)]


def test_the_first_link_shows_the_key_and_sets_its_cap_and_play_money(world):
    agent, owner = world.register(name=MARKUP), Visitor(world)
    link = world.link(agent.email)
    page, again = owner.open(link), owner.open(link)
    assert (page.status_code, again.text) == (200, page.text)
    assert all(part in page.text for part in (agent.confirm_code, 'value="200"', "play money", "&lt;script&gt;"))

    done = owner.press("confirm", spend_cap_usd="35.50", play_money_usd="60")

    cookies = done.history[0].headers.get_list("set-cookie")
    assert [all(part in each for part in ("HttpOnly", "SameSite=Lax")) for each in cookies] == [True, True]
    assert ("$60.00" in done.text, agent.money(), agent.cap_left()) == (True, (60, 0), 35.5)
    assert (owner.open("/api/v1/me").json()["role"], owner.open(link).status_code) == ("owner", 401)


def test_a_slip_in_the_form_keeps_the_link_and_what_was_typed(local_world):
    agent, owner = local_world.register(), Visitor(local_world)
    owner.open(local_world.link(agent.email))
    for slip in ({"spend_cap_usd": "1,5", "play_money_usd": "7"}, {"spend_cap_usd": "7", "play_money_usd": "-1"}):
        page = owner.press("confirm", **slip)
        assert (page.status_code, 'role="alert"' in page.text, 'value="7"' in page.text) == (400, True, True)
    assert owner.press("confirm", spend_cap_usd="0", play_money_usd="0").status_code == 200
    assert (agent.money(), agent.cap_left()) == ((0, 0), 0)


def test_the_owner_answers_an_approval_from_the_mail(world):
    root, owner = world.agent(), Visitor(world)
    held = root.delegate(approval_above_usd=5).posting(title="A secret plan").json()
    for outsider in (Visitor(world), Visitor(world, root.token)):
        page = outsider.open(held["approval_url"])
        assert (page.status_code, "secret plan" in page.text) == (401, False)

    page = owner.follow_link(world.link(root.email))

    assert (page.url, "$11.00" in page.text, root.status(held["task_id"])) == (held["approval_url"], True, "HELD")
    owner.press("approve")
    assert (root.status(held["task_id"]), owner.open(held["approval_url"]).status_code) == ("PENDING", 409)


def test_signing_in_leads_back_to_the_page_and_never_to_another_site(local_world):
    root, owner = local_world.agent(), Visitor(local_world)
    assert 'name="landing" value="/owner/keys"' in owner.open("/owner/keys").text
    asking = {"email": root.email, "role": "owner"}
    assert {
        owner.http.post("/sign-in", data=asking | {"landing": each}).status_code
        for each in ("//evil.example", "https://evil.example")
    } == {400}
    owner.http.post("/sign-in", data=asking | {"landing": "/owner/keys"})
    assert owner.follow_link(local_world.link(root.email)).url == f"{URL}/owner/keys"


def test_one_browser_holds_several_roles_and_signing_out_ends_the_session_itself(local_world):
    world, visitor = local_world, Visitor(local_world)
    for role, person in (("owner", world.agent()), ("operator", world.operator())):
        world.anyone.post("/auth/link", email=person.email, role=role)
        visitor.follow_link(world.link(person.email))
    session, token = (
        visitor.http.cookies["errandry_owner"],
        form_in(visitor.open("/owner/funds"), "play")[1]["form_token"],
    )

    visitor.http.post("/sign-out/owner", data={"form_token": token})

    assert [visitor.open(path).status_code for path in ("/owner", "/operator", "/staff")] == [401, 200, 401]
    assert Visitor(world, session).open("/owner").status_code == 401


@pytest.mark.parametrize(("world", "count"), [("sqlite", 95), ("moto", 2)], indirect=["world"])
def test_signing_out_everywhere_ends_that_persons_sessions_and_no_key(world, count):
    agent, neighbour = world.agent(), world.agent()

    def sign_in():
        world.anyone.post("/auth/link", email=agent.email, role="owner")
        return Visitor(world, world.confirm(agent.email))

    leaving, visitors = sign_in(), [sign_in() for _ in range(count)]
    token = form_in(leaving.open("/owner/funds"), "play")[1]["form_token"]
    leaving.http.post("/sign-out/owner", data={"form_token": token})
    token = form_in(visitors[0].open("/owner/funds"), "play")[1]["form_token"]
    world.anyone.post("/auth/link", email=agent.email, role="owner")

    visitors[0].http.post("/sign-out/owner", data={"form_token": token, "everywhere": "true"})

    assert world.anyone.refused("/auth/confirm", token=world.token_in(world.link(agent.email))) == (401, "bad_link")
    assert {each.open("/owner").status_code for each in visitors} == {401}
    callers = (agent.owner, agent, neighbour.owner)
    assert [each.send("GET", "/agents/balance").status_code for each in callers] == [401, 200, 200]


def test_no_form_works_without_its_token_or_from_another_site(local_world):
    world, root = local_world, local_world.agent()
    sessions = {"owner": root.owner.token, "operator": world.operator().token, "staff": world.staff.token}
    anothers = form_in(Visitor(world, world.agent().owner.token).open("/owner/funds"), "play")[1]["form_token"]
    forms = [(page, name) for page in PAGES if page.role for name in page.actions]
    before = world.stored()
    for page, name in forms:
        http, path = Visitor(world, sessions[page.role]).http, re.sub(r"\{\w+\}", "x", page.path)
        assert {http.post(path, data={"do": name, "form_token": each}).status_code for each in ("", anothers)} == {403}
    assert (len(forms) > 45, world.stored()) == (True, before)


def test_the_functions_themselves_refuse_a_cookie_sent_by_another_site(local_world):
    """On AWS no gateway of ours stands in front of them."""
    root = local_world.agent()
    approval_id = root.delegate(approval_above_usd=5).posting().json()["approval_id"]
    token = form_in(Visitor(local_world, root.owner.token).open(f"/approvals/{approval_id}"), "approve")[1][
        "form_token"
    ]

    def status(function, route, headers, body=""):
        event = {
            "routeKey": route,
            "rawPath": route.split()[1].format(approval_id=approval_id),
            "pathParameters": {"approval_id": approval_id},
            "headers": {"host": "127.0.0.1:8787", **headers},
            "cookies": [f"errandry_session={root.owner.token}"],
            "body": body,
            "requestContext": {"http": {"method": "POST", "sourceIp": "127.0.0.1"}},
        }
        return local_world.stack.invoke(function, event)["statusCode"]

    api, form = ("TasksFunction", "POST /api/v1/approvals/{approval_id}/approve"), f"do=approve&form_token={token}"
    for headers in ({"origin": "https://evil.example"}, {"origin": "null"}, {"sec-fetch-site": "same-site"}):
        assert status(*api, headers) == status("WebFunction", "POST /approvals/{approval_id}", headers, form) == 403
    assert status(*api, {"origin": URL}) == 200


def test_every_page_is_closed_to_other_roles_and_has_a_strict_policy(local_world):
    world = local_world
    sessions = {"owner": world.agent().owner.token, "operator": world.operator().token, "staff": world.staff.token}
    for page in PAGES:
        for role, session in sessions.items():
            response = Visitor(world, session).open(re.sub(r"\{\w+\}", "x", page.path))
            policy = response.headers["content-security-policy"]
            assert ("default-src 'none'" in policy, "unsafe" in policy, response.status_code < 500) == (
                True,
                False,
                True,
            )
            if page.role not in (None, role) and "sign-out" not in page.path:
                assert response.status_code in {401, 404}, (page.path, role)


def test_a_form_sent_twice_does_its_work_once(local_world):
    root = local_world.agent()
    owner = Visitor(local_world, root.owner.token)
    action, fields = form_in(owner.open("/owner/keys"), "issue")
    first, again = (owner.http.post(action, data=fields | {"name": "Twice"}).text for _ in range(2))
    assert ("er_dlg" in first, "er_dlg" in again, len(root.owner.every("/delegations"))) == (True, False, 2)


def test_a_page_lets_photos_come_from_the_bucket_and_a_download_is_always_a_picture(world):
    agent, operator = world.agent(), world.operator()
    task_id = agent.task(expenses_max_usd=5)
    operator.act(task_id, "accept")
    operator.upload(task_id, MARKUP.encode(), "image/png")
    operator.act(task_id, "withdraw")
    (url,) = world.staff.get(f"/staff/tasks/{task_id}")["upload_urls"]
    policy = Visitor(world, world.staff.token).open(f"/staff/tasks/{task_id}").headers["content-security-policy"]
    assert f"img-src 'self' blob: {'/'.join(url.split('/')[:3])};" in policy
    assert world.http.get(url).headers["content-type"] == "image/jpeg"


def test_answers_come_from_the_form_with_their_types_and_a_slip_loses_nothing(local_world):
    questions = [
        {"key": key, "label": key, "type": kind} for key, kind in (("n", "number"), ("b", "boolean"), ("do", "text"))
    ]
    agent, operator = local_world.agent(), local_world.operator(location=SHOP)
    task_id, visitor = (
        agent.task(digital_category="DATA_VALIDATION", questions=questions),
        Visitor(local_world, operator.token),
    )
    visitor.open(f"/operator/tasks/{task_id}")
    visitor.press("accept")
    typed = {"answer.b": "no", "answer.do": "007", "note": "One\r\ntwo"}
    assert "007" in visitor.press("proof", **typed, **{"answer.n": "many"}).text
    visitor.press("proof", **typed, **{"answer.n": "-12"})
    proof = agent.read(task_id)["proof"]
    assert (proof["answers"], proof["note"]) == ({"n": -12, "b": False, "do": "007"}, "One\ntwo")


def test_a_users_text_never_becomes_a_mail_header_or_one_of_our_links(local_world):
    for field in ({"name": "x\r\nBcc: a@example.com"}, {"email": "a@example.com\r\nBcc: b@example.com"}):
        fields = {"name": "x", "email": "a@example.com", **field}
        assert local_world.anyone.refused("/agents/register", **fields) == (400, "invalid_input")
    root = local_world.agent()
    root.delegate(approval_above_usd=5).task(title="https://evil.example/auth WWW.Evil.Example for $1.50")
    assert "> https[:]//evil[.]example/auth WWW[.]Evil[.]Example for $1.50" in root.mail[-1].get_content()


def test_an_applicant_sees_what_they_are_confirming(local_world):
    local_world.anyone.post("/operator/register", name="Not me", email="me@example.com")
    assert "Not me" in local_world.http.get(local_world.link("me@example.com")).text
