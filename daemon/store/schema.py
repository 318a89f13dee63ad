"""The tables as they are now. A change here needs a migration. Times are Unix seconds."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, MetaData, String, Table, Text

metadata = MetaData()

store_facts = Table(
    "store_facts",
    metadata,
    Column("name", String, primary_key=True),
    Column("value", String, nullable=False),
)

nodes = Table(
    "nodes",
    metadata,
    Column("name", String, primary_key=True),
    Column("lease_until", Double, nullable=False),
)

announcements = Table(
    "announcements",
    metadata,
    Column("call_id", String, primary_key=True),
    Column("caller", String, index=True),
    Column("identity", Text, nullable=False),
    Column("expires_at", Double, nullable=False),
)

calls = Table(
    "calls",
    metadata,
    Column("key", String, primary_key=True),
    Column("call_id", String, nullable=False, unique=True),
    Column("site", String, nullable=False),
    Column("node", String, nullable=False),
    Column("route", String, nullable=False),
    Column("caller", String, index=True),
    Column("reference", String, index=True),
    Column("started_at", Double, nullable=False, index=True),
    Column("ended_at", Double, index=True),
    Column("sequence", Integer, nullable=False),
    Column("alert_stands", Boolean, nullable=False, default=False),
    # Set by any node, for the one that owns the live call to act on.
    Column("hang_up", Boolean, nullable=False, default=False),
    Column("annulled", String),
    Column("model_id", String, nullable=False),
    Column("outcome", String, nullable=False),
    # The published result: so far while the call is live, then as it ended.
    Column("result", Text, nullable=False),
)

# Both the outbox and the history that subscribers catch up from.
events = Table(
    "events",
    metadata,
    Column("cursor", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("id", String, nullable=False, unique=True),
    Column("call_key", String, nullable=False, index=True),
    Column("topic", String, nullable=False),
    Column("time", Double, nullable=False),
    Column("body", Text, nullable=False),
    # The node that must still deliver it.
    Column("owed_by", String),
    Index("ix_events_owed", "owed_by", "cursor"),
    sqlite_autoincrement=True,
)
