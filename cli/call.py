import json
import uuid
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..daemon.players import PLAYERS, player
from ..models.errors import InputError
from .options import Channel, Config, DataDir
from .settings import read_settings

if TYPE_CHECKING:
    from ..config.settings import Settings


def call(
    file: Annotated[Path, typer.Argument(help="A recording of one person, who has consented.")],
    via: Annotated[str, typer.Option(help=f"The route: {', '.join(PLAYERS)}.")] = "websocket",
    url: Annotated[str | None, typer.Option(help="The daemon's address. By default, the one in its settings.")] = None,
    token: Annotated[
        str | None, typer.Option(help="By default VOXSCREEN_TOKEN, or the one in the data folder.")
    ] = None,
    caller_id: Annotated[str | None, typer.Option(help="The site's id for the patient.")] = None,
    reference: Annotated[str | None, typer.Option(help="Published with the result.")] = None,
    synthetic: Annotated[
        bool, typer.Option("--synthetic", help="Mark it as a test, which counts in no site figure or calibration.")
    ] = False,
    fast: Annotated[bool, typer.Option("--fast", help="Faster than real time, where the route allows.")] = False,
    audiosocket_port: Annotated[int | None, typer.Option(help="If the daemon was given it as an option.")] = None,
    channel: Channel = None,
    config: Config = None,
    data_dir: DataDir = None,
) -> None:
    """Play a file into a daemon as a real call, and print its events."""
    import asyncio

    from aiohttp import ClientConnectorCertificateError, ClientError, ClientSession, WSServerHandshakeError
    from pydantic import ValidationError

    from ..config.addresses import local_url
    from ..config.problems import explain
    from ..daemon.messages import CallFacts
    from ..daemon.players.playback import Playback
    from ..pipelines.audio.files import read_recording

    if via not in PLAYERS:
        raise InputError(f"There is no route '{via}'. Choose from {', '.join(PLAYERS)}.")
    settings = read_settings(config, data_dir=data_dir, token=token, audiosocket_port=audiosocket_port)
    address = _http_address(url) if url else local_url(settings.host, settings.port, tls=bool(settings.tls_certificate))
    try:
        facts = CallFacts(
            call_id=str(uuid.uuid4()), consent=True, caller_id=caller_id, reference=reference, synthetic=synthetic
        )
        samples = read_recording(file, channel)
    except ValidationError as error:
        raise InputError(explain(error)) from error
    except InputError as error:
        raise InputError(f"{file}: {error}") from error

    async def play() -> None:
        async with ClientSession(headers={"Authorization": f"Bearer {_token(settings)}"}) as http:
            async for event in player(via)(
                Playback(samples, facts, address, http, real_time=not fast, settings=settings)
            ):
                typer.echo(json.dumps(event))

    try:
        asyncio.run(play())
    except WSServerHandshakeError as error:
        raise InputError(f"The daemon answered {error.status}. Check the token, and that the route is on.") from error
    except ClientConnectorCertificateError as error:
        raise InputError(
            f"The certificate at {address} is not trusted. For a private authority, set SSL_CERT_FILE to its "
            f"certificate. Give --url with a name that is on the daemon's certificate. {error.certificate_error}"
        ) from error
    except ClientError as error:
        raise InputError(f"Cannot reach a daemon at {address}: {error}") from error


def _http_address(url: str) -> str:
    """People also paste the WebSocket address."""
    base = url.partition("/v1/")[0].rstrip("/")
    return f"http{base[2:]}" if base.startswith(("ws://", "wss://")) else base


def _token(settings: "Settings") -> str:
    from ..daemon.data_folder import TOKEN_FILE, DataFolder

    if not settings.token and not (settings.data_dir / TOKEN_FILE).exists():
        raise InputError("No token. Give --token or VOXSCREEN_TOKEN, or the daemon's folder with --data-dir.")
    return DataFolder(settings).admin_token
