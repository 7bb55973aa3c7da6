"""A page: what it shows, and what its forms do."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from errandry.api.operation import Operation
from errandry.api.vocabulary import Person
from errandry_core.engine.calls import Binding
from errandry_core.engine.refusals import Invalid, Refusal, TryAgain, Unauthenticated
from errandry_core.web.responses import Response
from errandry_core.web.visit import Visit


def operations_of(*groups: Iterable[Binding[Any, Any]]) -> dict[str, Binding[Any, Any]]:
    return {binding.operation.name: binding for group in groups for binding in group}


@dataclass(frozen=True)
class Action:
    """A form's `do`. Unless `run` gives a response, the browser is sent back to the page, which then says `said`."""

    run: Callable[[Visit], object]
    said: str = ""


def sending(operation: Operation[Any, Any], said: str = "", then: str = "") -> Action:
    """Runs the operation on the ids in the path and on the form's fields of the same names."""

    def run(visit: Visit) -> Response | None:
        visit.run(operation, **visit.given_for(operation))
        return Response.redirect(then) if then else None

    return Action(run, said)


@dataclass(frozen=True)
class Page:
    path: str
    role: Person | None
    operations: Mapping[str, Binding[Any, Any]]
    show: Callable[[Visit], Response]
    actions: Mapping[str, Action] = field(default_factory=dict)

    def answer(self, visit: Visit) -> Response:
        if visit.http.method == "GET":
            done = self.actions.get(visit.fields.get("done", ""))
            visit.said = done.said if done else ""
            return self.show(visit)
        visit.require_own_form()
        name = visit.fields.get("do", next(iter(self.actions)) if len(self.actions) == 1 else "")
        if name not in self.actions:
            raise Invalid(
                "invalid_input", "The form does not say what to do.", "Go back, and press one of its buttons."
            )
        try:
            response = self.actions[name].run(visit)
        except (Unauthenticated, TryAgain):  # After the latter it may have happened, so the way on is to send it again.
            raise
        except Refusal as mistake:
            visit.mistake = mistake
            return self.show(visit)
        return response if isinstance(response, Response) else Response.redirect(f"{visit.path}?done={name}")
