"""Tokens, the audit log, staff decisions and guided-test links."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, ForeignKey, Integer, String, Text, false

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("calls", Column("synthetic", Boolean, nullable=False, server_default=false()))
    op.get_bind().exec_driver_sql(
        """UPDATE calls SET synthetic = TRUE WHERE replace(result, '"synthetic":true', '') <> result"""
    )
    op.create_index("ix_calls_outcomes", "calls", ["outcome", "started_at", "route", "synthetic", "caller", "key"])
    op.create_index("ix_calls_search", "calls", ["started_at", "key", "reference"])
    op.create_table(
        "tokens",
        Column("name", String, primary_key=True),
        Column("role", String, nullable=False),
        Column("digest", String, nullable=False, unique=True),
        Column("created_at", Double, nullable=False),
    )
    op.create_table(
        "audit",
        Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        Column("time", Double, nullable=False, index=True),
        *(Column(name, String, nullable=False) for name in ("actor", "action")),
        Column("call_key", String, ForeignKey("calls.key", ondelete="SET NULL"), index=True),
        Column("caller", String, index=True),
        Column("detail", String),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_audit_repeats", "audit", ["actor", "action", "time"])
    op.create_table(
        "decisions",
        Column("call_key", String, ForeignKey("calls.key", ondelete="CASCADE"), primary_key=True),
        *(Column(name, String, nullable=False) for name in ("status", "actor")),
        Column("time", Double, nullable=False),
        Column("review", String, index=True),
        Column("cause", String),
    )
    op.create_table(
        "invitations",
        Column("id", String, primary_key=True),
        Column("digest", String, nullable=False, unique=True),
        Column("caller", String, index=True),
        Column("identity", Text, nullable=False),
        Column("actor", String, nullable=False),
        Column("expires_at", Double, nullable=False),
        Column("call_id", String, index=True),
        Column("capture", Text),
    )
