import socket

import pytest

from tests.support.processes import Daemon, free_port
from voxscreen.config.settings import Settings
from voxscreen.daemon.ports import TCP, UDP, check_ports
from voxscreen.models.errors import InputError


@pytest.mark.parametrize(
    ("setting", "kind"), [("port", TCP), ("audiosocket_port", TCP), ("siprec.port", TCP), ("siprec.port", UDP)]
)
def test_a_port_that_other_workers_would_share_is_refused_by_name(setting, kind):
    port = free_port()
    given = {"siprec": {"port": port, "patient": "caller"}} if "siprec" in setting else {setting: port}
    settings = Settings(**{"port": 0} | given)
    check_ports(settings)
    with socket.socket(type=kind) as other:
        other.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        other.bind(("127.0.0.1", port))
        if kind == TCP:
            other.listen()
        with pytest.raises(InputError, match=f"Port {port} .* in use.*`{setting}`"):
            check_ports(settings)


def test_two_settings_cannot_name_one_port():
    with pytest.raises(InputError, match="audiosocket_port"):
        check_ports(Settings(port=(port := free_port()), audiosocket_port=port))


def test_serve_refuses_before_it_starts_workers(tmp_path):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as other:
        port = other.getsockname()[1]
        daemon = Daemon(tmp_path, port=port, workers=2)
        with pytest.raises(AssertionError), daemon:
            pass
    assert daemon.process.returncode == 1
    assert daemon.log == f"Error: Port {port} on 127.0.0.1 is in use. Free it, or change `port`.\n"
