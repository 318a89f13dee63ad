"""The same calls by each route, on one core: `python -m benchmarks.routes [--calls 100] [ROUTE...]`."""

import argparse

from benchmarks.load import Measured, play
from benchmarks.servers import broker_and_daemon
from benchmarks.tracks import VOICES
from benchmarks.wire import WIRES
from tests.support.processes import Daemon, Mosquitto, eventually

OWN_PORTS = {"audiosocket": "audiosocket_port", "siprec": "siprec__port"}


def measure(broker: Mosquitto, daemon: Daemon, route: str, calls: int) -> tuple[Measured, bool]:
    """Also whether nothing was shed."""
    eventually(lambda: not daemon.metric("voxscreen_live_calls"))
    shed_before = daemon.metric("voxscreen_dropped_windows_total", reason="overload")
    measured = play(route, calls, daemon.settings[OWN_PORTS.get(route, "port")], daemon.process.pid, broker.port)
    return measured, daemon.metric("voxscreen_dropped_windows_total", reason="overload") == shed_before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("routes", nargs="*", default=list(WIRES), help=", ".join(WIRES))
    parser.add_argument("--calls", type=int, default=100)
    arguments = parser.parse_args()
    print(f"Each route on one core; {VOICES} speak half of the time")
    with broker_and_daemon() as (broker, daemon):
        for route in arguments.routes:
            measured, is_whole = measure(broker, daemon, route, arguments.calls)
            print(f"  {route}, {measured}, {'nothing' if is_whole else 'SOME'} shed")


if __name__ == "__main__":
    main()
