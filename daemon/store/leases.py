"""Which nodes are alive, and what becomes of the calls and events of one that is not."""

import time
from collections.abc import Collection, Iterable

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from ...models.errors import InputError
from ...pipelines.screening.results import Outcome, Reason
from ..messages import Progress
from .ledger import Ending, end_call, source_of
from .results import result_of
from .schema import calls, events, nodes

# Score events are not stored, so a dead node may have used more sequence numbers than its last note says.
SEQUENCE_MARGIN = 10_000
# The share of a lease that silent nodes are given after an outage of the store.
GRACE = 0.5


def expiry(connection: Connection, node: str) -> float | None:
    until: float | None = connection.scalar(select(nodes.c.lease_until).where(nodes.c.name == node))
    return until


def take_up(connection: Connection, node: str, seconds: float, seen: float | None = None) -> list[Ending]:
    """Start a node's lease, ending the calls that its last run left open.

    `seen` is its `expiry` from a while ago. If it has been renewed since, the calls are a running daemon's.
    """
    until = expiry(connection, node)
    if until is not None and until != seen and until > _shared_time(connection) + GRACE * seconds:
        raise InputError(f"Another daemon on this database is running as {node}. Give each a `node` of its own.")
    give_up(connection, node)
    return _interrupt(connection, calls.c.node == node) + renew(connection, node, seconds)


def renew(connection: Connection, node: str, seconds: float) -> list[Ending]:
    """Extend a node's lease, and take over from the nodes whose leases have run out."""
    now = _shared_time(connection)
    previous = connection.scalar(delete(nodes).where(nodes.c.name == node).returning(nodes.c.lease_until))
    connection.execute(insert(nodes).values(name=node, lease_until=now + seconds))
    if previous is None or previous < now + seconds / 3:
        # This node has not reached the store for a while. Perhaps nobody could, so the others get time too.
        grace = now + GRACE * seconds
        connection.execute(update(nodes).where(nodes.c.lease_until < grace).values(lease_until=grace))
    connection.execute(delete(nodes).where(nodes.c.lease_until < now))
    alive = select(nodes.c.name)
    endings = _interrupt(connection, calls.c.node.not_in(alive))
    orphaned = (events.c.owed_by > "", events.c.owed_by.not_in(alive))
    # The calls go with their events, so that a later retraction cannot overtake its alert through another node.
    theirs = calls.c.key.in_(select(events.c.call_key).where(*orphaned))
    connection.execute(update(calls).where(theirs).values(node=node))
    connection.execute(update(events).where(*orphaned).values(owed_by=node))
    return endings


def give_up(connection: Connection, node: str) -> None:
    connection.execute(delete(nodes).where(nodes.c.name == node))


def abandon(connection: Connection, keys: Collection[str]) -> list[Ending]:
    """End any of these calls that the store holds as live."""
    return _interrupt(connection, calls.c.key.in_(keys))


def calls_to_end(connection: Connection, node: str, keys: Iterable[str]) -> dict[str, Reason | None]:
    """Of a node's calls, those that were asked to end or were ended for it, each with any reason."""
    live = select(calls.c.key, calls.c.hang_up, calls.c.annulled).where(
        calls.c.ended_at.is_(None), calls.c.node == node
    )
    rows = connection.execute(live).all()
    taken_over = dict.fromkeys(set(keys) - {row.key for row in rows}, Reason.INTERRUPTED)
    return taken_over | {row.key: row.annulled and Reason(row.annulled) for row in rows if row.hang_up}


def _shared_time(connection: Connection) -> float:
    """The database's clock, so that a machine whose own runs ahead does not take the others for dead."""
    if connection.dialect.name == "sqlite":
        return time.time()
    return float(connection.execute(select(func.date_part("epoch", func.clock_timestamp()))).scalar_one())


def _interrupt(connection: Connection, whose: ColumnElement[bool]) -> list[Ending]:
    endings = []
    for row in connection.execute(select(calls).where(calls.c.ended_at.is_(None), whose)).all():
        result = result_of(row)
        if not row.alert_stands:
            result = result.model_copy(update={"outcome": Outcome.NOT_ASSESSABLE, "reason": Reason.INTERRUPTED})
        endings.append(end_call(connection, Progress(source_of(row), row.sequence + SEQUENCE_MARGIN, result)))
    return [ending for ending in endings if ending]
