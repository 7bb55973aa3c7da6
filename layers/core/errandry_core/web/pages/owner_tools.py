"""An owner's mesh."""

from typing import Any

from errandry.api import mesh
from errandry.api.operation import Operation
from errandry_core.mesh import keeping, listing
from errandry_core.web.page import Action, Page, operations_of, sending
from errandry_core.web.responses import Response
from errandry_core.web.visit import Visit


def _show(visit: Visit, signing_secrets: dict[str, str] | None = None) -> Response:
    installed, endpoint = visit.run(mesh.LIST_ENTRIES), visit.run(mesh.GET_ENDPOINT)
    return visit.render("owner/tools.html", mesh=installed, endpoint=endpoint, signing_secrets=signing_secrets)


def _adding(operation: Operation[Any, mesh.EntryView], said: str) -> Action:
    def run(visit: Visit) -> Response | None:
        made = visit.run_in("MeshFunction", operation, **visit.given_for(operation)).signing_secrets
        return _show(visit, made) if made else None

    return Action(run, said)


PAGES = (
    Page(
        "/owner/tools",
        "owner",
        operations_of(listing.BINDINGS, keeping.BINDINGS),
        _show,
        {
            "install": _adding(mesh.INSTALL_PACK, "The pack is installed."),
            "paste": _adding(mesh.INSTALL_PACK, "The pack is installed."),
            "connect": _adding(mesh.CONNECT_SERVER, "The server is connected."),
            "refresh": _adding(mesh.REFRESH_SERVER, "Its tools were read again."),
            "approve": sending(mesh.APPROVE_TOOLS, "Your agents can use those tools now."),
            "remove": sending(mesh.REMOVE, "It is removed."),
        },
    ),
)
