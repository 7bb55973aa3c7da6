"""Schemathesis: no request gets a 500, or a reply that the OpenAPI document does not describe."""

import logging
import os
import re
import uuid
import warnings
from collections import Counter
from importlib.resources import files

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, settings
from schemathesis.specs.openapi import checks

CHECKS = [
    schemathesis.checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
CONFIG = {
    "seed": int(os.environ.get("FUZZ_SEED", "0")),
    "generation": {
        "max-examples": int(os.environ.get("FUZZ_EXAMPLES", "8")),
        "with-security-parameters": False,
        "database": "none",
        "no-shrink": True,
    },
    "phases": {"coverage": {"unexpected-methods": []}},
}
# One in this many is sent just as Schemathesis made it.
UNGROUNDED_EVERY = 10
# The most of one kind that a scene has.
RECORDS = 9

document = schemathesis.openapi.from_path(
    files("errandry.api") / "openapi.json", config=schemathesis.Config.from_dict(CONFIG)
)


class Visit:
    """All the requests to one operation."""

    def __init__(self, scenes, session):
        self.scenes, self.session = scenes, session
        self.turned_away, self.names, self.statuses = set(), set(), Counter()
        self.cases, self.last_input = 0, {}

    @property
    def has_succeeded(self):
        return min(self.statuses) < 300

    def send_as_everyone(self, case):
        """A role that is turned away is so before its input is read, so it gets no more. The others take turns."""
        scene = self.scenes[case.operation.path.startswith("/api/v1/local/")]
        self.cases += 1
        for role in self._roles(scene) if self.cases <= 3 else self._roles(scene)[:1]:
            self._ground(case, scene)
            self._send(case, scene, role)
        self._send_within_a_good_input(case, scene)
        # Only one of the records may be in the state that it needs.
        for _ in range(RECORDS if case.meta.generation.mode.is_positive and case.path_parameters else 0):
            if not self.has_succeeded:
                self._ground(case, scene)
                self._send(case, scene, self._roles(scene)[0])

    def _roles(self, scene):
        roles = [role for role in scene.callers if role not in self.turned_away]
        return roles[self.cases % len(roles) :] + roles[: self.cases % len(roles)]

    def _send_within_a_good_input(self, case, scene):
        """Few generated inputs keep the rules between fields, so what is new in each is also tried in a good one."""
        part = "query" if case.method == "GET" else "body"
        generated = getattr(case, part)
        if isinstance(generated, dict) and (good := scene.good_input(case.operation.definition.raw["operationId"])):
            news = {name: value for name, value in generated.items() if self.last_input.get(name) != value}
            setattr(case, part, good | news if self.has_succeeded else good)
            self.last_input, case.headers = generated, {}
            self._send(case, scene, self._roles(scene)[0])

    def _ground(self, case, scene):
        """Made-up ids and cursors, and one idempotency key for all, would stop most requests at the door."""
        if isinstance(case.query, dict) and re.fullmatch(r"[\d.]+", str(case.query.get("wait_s"))):
            case.query["wait_s"] = 0
        if not self.cases % UNGROUNDED_EVERY:
            return
        for part in (case.path_parameters, case.query, case.body):
            for name, value in part.items() if isinstance(part, dict) else ():
                if isinstance(value, str) and (real := scene.real(name)):
                    part[name] = real
                    self.names.add(name)
        if case.headers and self.cases % 2:
            case.headers["Idempotency-Key"] = uuid.uuid4().hex
        elif case.headers:
            case.headers.pop("Idempotency-Key", None)
        if isinstance(case.query, dict) and self.cases % 3:
            case.query.pop("cursor", None)

    def _send(self, case, scene, role):
        token = scene.callers[role].token
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        response = case.call(str(scene.world.http.base_url), self.session, headers, allow_redirects=False)
        case.validate_response(response, checks=CHECKS)
        self.statuses[response.status_code] += 1
        code = response.json()["code"] if response.status_code in {401, 403} else None
        if code == "wrong_role" or (code == "unauthenticated" and not token):
            self.turned_away.add(role)
        elif response.status_code == 200 and case.operation.path.endswith("/sign-out"):
            scene.sign_in_again(role)
        # A generated header can be a credential too, which the server then rightly refuses.
        has_another = {"signature", "signature-input", "x-api-key"} & set(map(str.lower, case.headers or {}))
        token = None if has_another else token
        assert not (token and code in {"unauthenticated", "revoked", "expired", "suspended"}), f"{role} is locked out"


@pytest.fixture
def visit(scenes, caplog, request):
    with requests.Session() as session:
        session.trust_env = False
        yield (made := Visit(scenes, session))
    for scene in scenes if "[GET" not in request.node.name else ():
        scene.forget(made.names)
    print(request.node.name, dict(made.statuses))
    if not made.has_succeeded:
        warnings.warn(f"{request.node.name} saw only refusals: give it ids or a good input in Scene", stacklevel=1)
    assert [each.getMessage() for each in caplog.get_records("call") if each.levelno >= logging.ERROR] == []


# The server uses it, on threads of this process.
@pytest.mark.filterwarnings("ignore:Do not use the `random` module")
@document.parametrize()
@settings(suppress_health_check=[*HealthCheck], deadline=None)
def test_every_reply_is_in_the_document(case, visit):
    visit.send_as_everyone(case)


def test_that_is_the_document_which_is_served(scenes):
    assert scenes[0].world.anyone.get("/openapi.json") == document.raw_schema
