import asyncio
import json

from aiohttp import web
from aiohttp.test_utils import TestServer
from typer.testing import CliRunner

from tests.support.certificates import make_certificate
from tests.support.processes import TOKEN
from tests.support.voices import silence, write_wav
from voxscreen.cli.main import app
from voxscreen.config.settings import Settings
from voxscreen.daemon.tls import server_tls


def call(folder, url, *options):
    recording = write_wav(folder / "call.wav", silence(1))
    return CliRunner().invoke(app, ["call", str(recording), "--fast", "--url", url, "--token", TOKEN, *options])


def test_a_call_is_real_unless_it_is_marked(daemon, tmp_path):
    ends = [call(tmp_path, daemon.url, *options).stdout.splitlines()[-1] for options in ([], ["--synthetic"])]
    assert [json.loads(end)["data"]["synthetic"] for end in ends] == [False, True]


async def test_a_certificate_that_is_not_trusted_gets_a_hint(tmp_path):
    certificate, key = make_certificate(tmp_path, "daemon")
    server = TestServer(web.Application())
    await server.start_server(ssl=server_tls(Settings(tls_certificate=certificate, tls_key=key)))
    async with server:
        run = await asyncio.to_thread(call, tmp_path, str(server.make_url("")))
    assert (run.exit_code, "SSL_CERT_FILE" in run.stderr, "--url" in run.stderr) == (1, True, True)
