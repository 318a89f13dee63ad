"""The console's files. They hold no data, so they need no token."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from aiohttp import web

from ..api.access import Role, open_to

STATIC = Path(__file__).with_name("static")
PAGES = {"/": "console.html", "/test": "test.html"}
# Not the system's table of types, which on some machines calls a script plain text.
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


class File(NamedTuple):
    body: bytes
    media_type: str
    etag: str


FILES = web.AppKey("console_files", dict[str, File])


def install(app: web.Application) -> None:
    """The files are read once, so a request never names a path on disk."""
    assets = [path for path in STATIC.rglob("*") if path.suffix in MEDIA_TYPES]
    app[FILES] = {f"/static/{path.relative_to(STATIC).as_posix()}": _read(path) for path in assets}
    app[FILES] |= {address: _read(STATIC / name) for address, name in PAGES.items()}
    for address in app[FILES]:
        app.router.add_get(address, serve_file)


@open_to(Role.ANYONE)
async def serve_file(request: web.Request) -> web.Response:
    file = request.app[FILES][request.path]
    headers = {"ETag": file.etag, "Cache-Control": "no-cache"}
    if request.headers.get("If-None-Match") == file.etag:
        return web.Response(status=304, headers=headers)
    return web.Response(body=file.body, content_type=file.media_type, charset="utf-8", headers=headers)


def _read(path: Path) -> File:
    body = path.read_bytes()
    return File(body, MEDIA_TYPES[path.suffix], f'"{hashlib.sha256(body).hexdigest()[:16]}"')
