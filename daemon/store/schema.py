"""The tables as they are now. A change here needs a migration. Times are Unix seconds."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    String,
    Table,
    Text,
    false,
)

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
    Column("synthetic", Boolean, nullable=False, server_default=false()),
    # Wide, so that reviews, site figures and searches never read the results of calls that they pass over.
    Index("ix_calls_outcomes", "outcome", "started_at", "route", "synthetic", "caller", "key"),
    Index("ix_calls_search", "started_at", "key", "reference"),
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

tokens = Table(
    "tokens",
    metadata,
    Column("name", String, primary_key=True),
    Column("role", String, nullable=False),
    Column("digest", String, nullable=False, unique=True),
    Column("created_at", Double, nullable=False),
)

# An entry outlives the call or caller that it is about, but then no longer says which that was.
audit = Table(
    "audit",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("time", Double, nullable=False, index=True),
    Column("actor", String, nullable=False),
    Column("action", String, nullable=False),
    Column("call_key", String, ForeignKey("calls.key", ondelete="SET NULL"), index=True),
    Column("caller", String, index=True),
    Column("detail", String),
    Index("ix_audit_repeats", "actor", "action", "time"),
    sqlite_autoincrement=True,
)

# What staff last decided about a call. An alert with no row here is new.
decisions = Table(
    "decisions",
    metadata,
    Column("call_key", String, ForeignKey("calls.key", ondelete="CASCADE"), primary_key=True),
    Column("status", String, nullable=False),
    Column("actor", String, nullable=False),
    Column("time", Double, nullable=False),
    # Shared by the alerts that were closed together. Null while their review is open.
    Column("review", String, index=True),
    # Why the call was voided.
    Column("cause", String),
)

# Links to the guided test.
invitations = Table(
    "invitations",
    metadata,
    Column("id", String, primary_key=True),
    Column("digest", String, nullable=False, unique=True),
    Column("caller", String, index=True),
    Column("identity", Text, nullable=False),
    Column("actor", String, nullable=False),
    Column("expires_at", Double, nullable=False),
    # The call that used the link up, and the processing that its browser reported.
    Column("call_id", String, index=True),
    Column("capture", Text),
)
