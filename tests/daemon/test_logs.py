import socket

from tests.support.faults import logged
from tests.support.processes import eventually


def test_a_malformed_request_is_logged_without_its_text(daemon):
    with socket.create_connection(("127.0.0.1", daemon.port)) as pbx:
        pbx.sendall(b"GET /v1/asterisk?caller_id=MRN7741 0042 HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert b" 400 " in pbx.recv(100)
    eventually(lambda: any("malformed HTTP request" in message for message in logged(daemon)))
    assert "MRN7741" not in daemon.log
