"""One request for a page, which reaches the rules through the same pipeline as the API."""

import hashlib
import hmac
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from errandry.api.operation import Operation, ReplyT
from errandry.api.vocabulary import Person
from errandry_core.engine.calls import Binding
from errandry_core.engine.refusals import Forbidden, Refusal, Unauthenticated
from errandry_core.pipeline.credentials import Bearer
from errandry_core.pipeline.elsewhere import run_in
from errandry_core.pipeline.gateway import HttpRequest, read_fields
from errandry_core.pipeline.run import Request, run
from errandry_core.ports.services import Services
from errandry_core.web import sessions
from errandry_core.web.responses import Response
from errandry_core.web.templating import TEMPLATES


@dataclass
class Visit:
    http: HttpRequest
    services: Services
    role: Person | None = None
    operations: Mapping[str, Binding[Any, Any]] = field(default_factory=dict)
    path_ids: Mapping[str, str] = field(default_factory=dict)
    # What became of the form that led here.
    said: str = ""
    mistake: Refusal | None = None

    @property
    def path(self) -> str:
        return str(self.http.event["rawPath"])

    @cached_property
    def session(self) -> str:
        return sessions.session_for(self.role, self.http) if self.role else ""

    @cached_property
    def fields(self) -> dict[str, str]:
        """A browser ends each line of a text area with a carriage return, which nobody typed."""
        encoded = self.http.query if self.http.method == "GET" else self.http.body.decode(errors="replace")
        return {name: value.replace("\r\n", "\n") for name, value in read_fields(encoded).items() if value.strip()}

    @property
    def paging(self) -> dict[str, str]:
        return {"cursor": self.fields["cursor"]} if "cursor" in self.fields else {}

    def require_own_form(self) -> None:
        if self.role and not self.session:
            raise Unauthenticated("unauthenticated", "You are not signed in.", "Sign in.")
        sent = self.fields.get("form_token", "").encode()
        if self.role and not hmac.compare_digest(sent, sessions.form_token(self.session).encode()):
            raise Forbidden("stale_form", "This form is from another sign-in, or another site.", "Reload the page.")

    def given_for(self, operation: Operation[Any, Any]) -> dict[str, str]:
        """The ids in the path, and the form's fields, that the operation takes."""
        given = {**self.fields, **self.path_ids}
        return {name: given[name] for name in operation.input.model_fields if name in given}

    def run(self, operation: Operation[Any, ReplyT], /, **arguments: Any) -> ReplyT:
        reply: ReplyT = run(self.operations[operation.name], self._request(operation, arguments), self.services).reply
        return reply

    def run_in(self, function: str, operation: Operation[Any, ReplyT], /, **arguments: Any) -> ReplyT:
        return run_in(function, operation, self._request(operation, arguments), self.services)

    def _request(self, operation: Operation[Any, Any], arguments: Mapping[str, Any]) -> Request:
        credential = Bearer(self.session) if self.session else None
        return Request(
            arguments, self.http.public_url, credential, self._once(operation, arguments), self.http.source_ip
        )

    def _once(self, operation: Operation[Any, Any], arguments: Mapping[str, Any]) -> str | None:
        """The same form, sent twice, does its work once."""
        if not operation.writes or "once" not in self.fields:
            return None
        return hashlib.sha256(repr((self.fields["once"], operation.name, arguments)).encode()).hexdigest()

    def render(self, template: str, status: int = 200, /, *, with_files: bool = False, **values: Any) -> Response:
        shared = {
            "role": self.role,
            "signed_in": bool(self.session),
            "path": self.path,
            "play_money": self.services.settings.play_money,
            "form_token": sessions.form_token(self.session),
            "once": secrets.token_hex(12),
            "said": self.said,
            "mistake": self.mistake,
            "typed": self.fields if self.mistake else {},
        }
        html = TEMPLATES.get_template(template).render(shared | values)
        files = urlsplit(self.services.files.download_url("proofs")) if with_files else None
        origin = f"{files.scheme}://{files.netloc}" if files else ""
        return Response(self.mistake.status if self.mistake and status == 200 else status, html, files_origin=origin)
