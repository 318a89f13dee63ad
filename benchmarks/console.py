"""How quickly a real daemon answers the console when its store is large.

python -m benchmarks.console [--calls 100000]
"""

import argparse
import asyncio
import random
import statistics
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from sqlalchemy import Connection, insert

from benchmarks.commands import seconds_to_run
from tests.support.calls import stream_call
from tests.support.processes import Daemon
from tests.support.staff import ALERTING
from voxscreen.daemon.data_folder import STORE_FILE
from voxscreen.daemon.store.database import Database
from voxscreen.daemon.store.figures import DAY_SECONDS
from voxscreen.daemon.store.pseudonyms import Pseudonyms
from voxscreen.daemon.store.results import result_columns
from voxscreen.daemon.store.schema import audit, calls, decisions
from voxscreen.pipelines.screening.results import Outcome, Result

TARGET_MS = 200
REPEATS = 30
KEY = "a-key-for-the-benchmark"
SHARES = {Outcome.REVIEW: 0.05, Outcome.NO_FLAG: 0.8, Outcome.NOT_ASSESSABLE: 0.15}
CALLS_A_PATIENT = 3
CLOSED_SHARE = 0.5
REQUESTS = {
    "Open reviews": ("/v1/reviews?open=true", None),
    "All reviews": ("/v1/reviews", None),
    "Calls": ("/v1/calls", None),
    "Calls, by outcome": ("/v1/calls?outcome=not_assessable", None),
    "Search, a patient's id": ("/v1/search", {"text": "patient-7"}),
    "Search, the oldest reference": ("/v1/search", {"text": "ENT-0000000"}),
    "Search, a common fragment": ("/v1/search", {"text": "ent-"}),
    "Search, no match": ("/v1/search", {"text": "nobody"}),
    "Site figures": ("/v1/figures", None),
    "Live calls": ("/v1/live", None),
    "Count of new reviews": ("/v1/reviews/new", None),
}


def made_up_calls(like: Result, count: int) -> Iterator[dict[str, object]]:
    """A year of calls, each with the whole result of a real one."""
    chance, pseudonyms, now = random.Random(0), Pseudonyms(KEY), time.time()  # noqa: S311
    for number in range(count):
        caller = pseudonyms.of(f"patient-{chance.randrange(count // CALLS_A_PATIENT)}")
        names = {"call_id": str(uuid.uuid4()), "caller": caller, "reference": f"ENT-{number:07}"}
        (outcome,) = chance.choices([*SHARES], [*SHARES.values()])
        started_at = now - 365 * DAY_SECONDS * (1 - number / count)
        # `calibrate` takes calls with the same measures for copies.
        measures = like.measures.model_copy(update={"pitch_hz": chance.uniform(80, 250)})
        yield {
            **names,
            **result_columns(like.model_copy(update={**names, "outcome": outcome, "measures": measures})),
            "key": uuid.uuid4().hex,
            "site": "default",
            "node": "n",
            "route": "websocket",
            "sequence": 9,
            "started_at": started_at,
            "ended_at": started_at + 60,
            "model_id": like.model_id,
            "alert_stands": outcome is Outcome.REVIEW,
        }


def fill(connection: Connection, like: Result, count: int) -> None:
    """Each call has an audit entry, and the older alerts have been closed."""
    rows = made_up_calls(like, count)
    closed_before = time.time() - 365 * DAY_SECONDS * (1 - CLOSED_SHARE)
    while batch := list(islice(rows, 5000)):
        connection.execute(insert(calls), batch)
        notes = [{"call_key": row["key"], "actor": "admin", "time": row["started_at"]} for row in batch]
        connection.execute(insert(audit), [note | {"action": "viewed_call"} for note in notes])
        alerts = [note for note, row in zip(notes, batch, strict=True) if row["alert_stands"]]
        if closed := [note for note in alerts if note["time"] < closed_before]:
            connection.execute(
                insert(decisions), [note | {"status": "ruled_out", "review": note["call_key"]} for note in closed]
            )


def milliseconds(daemon: Daemon, path: str, body: object) -> float:
    began = time.perf_counter()
    status, reply = daemon.request("POST" if body else "GET", path, body)
    if status != 200:  # noqa: PLR2004
        sys.exit(f"{path} answered {status}: {reply}")
    return 1000 * (time.perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000)
    count = parser.parse_args().calls
    with tempfile.TemporaryDirectory() as folder, Daemon(Path(folder), pseudonym_key=KEY) as daemon:
        like = Result.model_validate(asyncio.run(stream_call(daemon, ALERTING))[-1]["data"])
        daemon.stop()
        with closing(Database(f"sqlite:///{daemon.data_dir / STORE_FILE}")) as database:
            asyncio.run(database.write(fill, like, count))
        daemon.start()
        print(f"{count:,} calls in SQLite; {REPEATS} requests each over HTTP, the first included.\n")
        print(f"| Request | Median, ms | Slowest, ms | Slowest within {TARGET_MS} ms |\n|---|--:|--:|---|")
        for name, request in REQUESTS.items():
            times = [milliseconds(daemon, *request) for _ in range(REPEATS)]
            verdict = "yes" if max(times) <= TARGET_MS else "no"
            print(f"| {name} | {statistics.median(times):.0f} | {max(times):.0f} | {verdict} |")
        print(f"\ncalibrate, on this store: {seconds_to_run('calibrate', '--data-dir', daemon.data_dir):.1f} s")


if __name__ == "__main__":
    main()
