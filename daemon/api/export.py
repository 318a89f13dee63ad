"""Calls as CSV, a page at a time."""

import csv
import io
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from aiohttp import web
from sqlalchemy import Connection

from ...pipelines.screening.voice_measures import Trends, VoiceMeasures
from ..store import records
from ..store.audit import Action
from ..store.database import StoreUnavailableError
from ..store.records import CallFilter, CallRecord
from .access import Role, open_to
from .auditing import note
from .context import database_of
from .contract import Contract

routes = web.RouteTableDef()

PAGE = 250
FIELDS = (
    "call_id reference caller started_at ended_at route outcome reason status score final_score score_error threshold "
    "voice_seconds model model_id calibration calibration_id shadow synthetic"
).split()
MEASURES = [name for name in (*VoiceMeasures.model_fields, *Trends.model_fields) if name != "trends_only"]
# Where a spreadsheet would start a formula. Some locales also split cells at a semicolon, whatever the quoting.
FORMULA = re.compile(r'(^|;)(?=[\s"]*[-+=@\uff0d\uff0b\uff1d\uff20])')
BYTE_ORDER_MARK = "\ufeff"  # without it, Excel does not read UTF-8


@routes.get("/v1/export.csv", allow_head=False)
@open_to(Role.CLINICIAN)
@Contract(query=CallFilter, reply_type="text/csv")
async def export(request: web.Request) -> web.StreamResponse:
    """Ended calls as CSV, newest first."""
    wanted = CallFilter.model_validate(dict(request.query))
    await note(request, Action.EXPORTED, detail=", ".join(f"{name} {value}" for name, value in wanted if value) or None)
    disposition = 'attachment; filename="voxscreen-calls.csv"'
    response = web.StreamResponse(
        headers={"Content-Type": "text/csv; charset=utf-8", "Content-Disposition": disposition}
    )
    await response.prepare(request)
    try:
        with suppress(ConnectionError):
            await _write_pages(request, response, wanted)
    except StoreUnavailableError:
        # It is too late for a status, and a file that ended tidily would pass for the whole.
        request.protocol.force_close()
    return response


async def _write_pages(request: web.Request, response: web.StreamResponse, wanted: CallFilter) -> None:
    await response.write((BYTE_ORDER_MARK + _lines([FIELDS + MEASURES])).encode())
    before: str | None = ""
    while before is not None:
        text, before = await database_of(request).read(_page, wanted, before)
        await response.write(text.encode())


def _page(connection: Connection, wanted: CallFilter, before: str | None) -> tuple[str, str | None]:
    page = records.page(connection, wanted, before, PAGE)
    return _lines(map(_row, page.calls)), page.next


def _row(call: CallRecord) -> list[object]:
    measures = call.measures.flattened()
    return [*(_cell(getattr(call, name)) for name in FIELDS), *map(measures.get, MEASURES)]


def _cell(value: object) -> object:
    match value:
        case str():
            return FORMULA.sub(r"\1'", value)
        case bool():
            return str(value).lower()
        case datetime():
            return value.isoformat(timespec="seconds")
    return value


def _lines(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()
