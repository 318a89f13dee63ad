from sqlalchemy import Connection, func, select

from ..store.schema import announcements


def as_announced(connection: Connection, call_id: str) -> str:
    """A UUID travels as 16 bytes, but the site announces and reads its call in whichever letter case it likes."""
    spellings = select(announcements.c.call_id).where(func.lower(announcements.c.call_id) == call_id)
    return connection.scalar(spellings.order_by(announcements.c.expires_at.desc()).limit(1)) or call_id
