"""What the recorder says of itself in a response."""

import re

from ....config.routes import Siprec
from .body import METADATA, SDP
from .transactions import Transaction

METHODS = ("INVITE", "ACK", "BYE", "CANCEL", "OPTIONS", "UPDATE")
# 100rel asks nothing of a server whose only provisional response is 100.
EXTENSIONS = ("siprec", "timer", "100rel")
CAPABILITIES = {
    "Allow": ", ".join(METHODS),
    "Accept": ", ".join((SDP, "multipart/mixed", *METADATA)),
    "Supported": ", ".join(EXTENSIONS),
}


def accept(transaction: Transaction, settings: Siprec, sdp: str | None) -> None:
    transport, address = transaction.peer.transport, str(settings.address)
    host = f"[{address}]" if ":" in address else address
    port = settings.tls_port if transport == "tls" else settings.port
    headers = {"Contact": f"<sip:voxscreen@{host}:{port};transport={transport}>;+sip.srs", **CAPABILITIES}
    headers |= _session_timer(transaction) | ({"Content-Type": SDP} if sdp else {})
    transaction.respond(200, headers, (sdp or "").encode())


def _session_timer(transaction: Transaction) -> dict[str, str]:
    """The recorder sends no requests, so a timer is agreed only if the sender will refresh it (RFC 4028 9)."""
    request = transaction.request
    asked = request.header("Session-Expires").replace(" ", "").lower()
    seconds = re.match(r"\d+", asked)
    if (
        not seconds
        or "refresher=uas" in asked
        or "timer" not in request.options("Supported") | request.options("Require")
    ):
        return {}
    return {"Session-Expires": f"{seconds[0]};refresher=uac", "Require": "timer"}
