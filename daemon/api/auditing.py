import logging

from aiohttp import web

from ..store import audit
from ..store.audit import NOBODY, Action, Subject
from ..store.database import StoreUnavailableError
from .access import actor_of
from .context import database_of

log = logging.getLogger(__name__)


async def note(request: web.Request, action: Action, subject: Subject = NOBODY, detail: str | None = None) -> None:
    await database_of(request).write(audit.record, actor_of(request), action, subject, detail)


async def note_view(request: web.Request, action: Action, subject: Subject = NOBODY) -> None:
    """A full disk must not hide an alert from a clinician, so the view then goes to the daemon's log instead."""
    try:
        if not await database_of(request).read(audit.is_repeat, actor_of(request), action, subject):
            await note(request, action, subject)
    except StoreUnavailableError:
        log.warning("Not in the audit log: %s %s %s", actor_of(request), action, subject.call_id or "")
