import pytest
from aiohttp import ClientPayloadError, web
from aiohttp.test_utils import TestClient, TestServer

from voxscreen.daemon.api.replies import errors_as_json


async def failing(request):
    if request.path == "/moved":
        raise web.HTTPFound("/elsewhere")
    if request.path == "/begun":
        await (await web.StreamResponse().prepare(request)).write(b"half")
    raise KeyError("a detail")


async def test_an_unexpected_error_is_json_and_only_the_log_has_its_details(caplog):
    app = web.Application(middlewares=[errors_as_json])
    app.router.add_get("/{any}", failing)
    async with TestClient(TestServer(app)) as client:
        reply = await client.get("/broken")
        assert (reply.status, "a detail" in (await reply.json())["error"]) == (500, False)
        assert "a detail" in caplog.text
        assert (await client.get("/moved", allow_redirects=False)).status == 302
        with pytest.raises(ClientPayloadError):
            await (await client.get("/begun")).read()
