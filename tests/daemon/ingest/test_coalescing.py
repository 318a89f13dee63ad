import select
import socket

from voxscreen.daemon.ingest.coalescing import BUSY_CALLS, BYTES_AT_A_TIME, Coalescer


def is_readable(link, seconds):
    return bool(select.select([link], [], [], seconds)[0])


def test_packets_are_held_only_on_a_busy_node_and_only_while_more_keep_coming():
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.create_connection(server.getsockname()) as sender,
        server.accept()[0] as link,
    ):
        coalescer = Coalescer(link)
        coalescer.adjust(50, BUSY_CALLS - 1)
        sender.sendall(b"packet")
        assert is_readable(link, 5)

        coalescer.adjust(100, BUSY_CALLS)
        assert not is_readable(link, 0)
        sender.sendall(bytes(BYTES_AT_A_TIME))
        assert is_readable(link, 5)
        link.recv(BYTES_AT_A_TIME)
        assert not is_readable(link, 0)

        coalescer.adjust(103, BUSY_CALLS)
        assert is_readable(link, 5)
