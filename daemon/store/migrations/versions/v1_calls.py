"""Calls, their events, and the nodes that own them."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, String, Text

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table("store_facts", Column("name", String, primary_key=True), Column("value", String, nullable=False))
    op.create_table("nodes", Column("name", String, primary_key=True), Column("lease_until", Double, nullable=False))
    op.create_table(
        "announcements",
        Column("call_id", String, primary_key=True),
        Column("caller", String, index=True),
        Column("identity", Text, nullable=False),
        Column("expires_at", Double, nullable=False),
    )
    op.create_table(
        "calls",
        Column("key", String, primary_key=True),
        Column("call_id", String, nullable=False, unique=True),
        *(Column(name, String, nullable=False) for name in ("site", "node", "route", "model_id", "outcome")),
        *(Column(name, String, index=True) for name in ("caller", "reference")),
        *(Column(name, Boolean, nullable=False) for name in ("alert_stands", "hang_up")),
        Column("started_at", Double, nullable=False, index=True),
        Column("ended_at", Double, index=True),
        Column("sequence", Integer, nullable=False),
        Column("annulled", String),
        Column("result", Text, nullable=False),
    )
    op.create_table(
        "events",
        Column("cursor", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        Column("id", String, nullable=False, unique=True),
        Column("call_key", String, nullable=False, index=True),
        Column("topic", String, nullable=False),
        Column("time", Double, nullable=False),
        Column("body", Text, nullable=False),
        Column("owed_by", String),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_events_owed", "events", ["owed_by", "cursor"])
