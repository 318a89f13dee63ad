from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from .options import Config, DataDir
from .settings import read_settings

if TYPE_CHECKING:
    from ..config.settings import Settings
    from ..daemon.service import Serving


def serve(
    config: Config = None,
    host: Annotated[str | None, typer.Option(help="127.0.0.1 by default.")] = None,
    port: Annotated[int | None, typer.Option(help="8750 by default.")] = None,
    data_dir: DataDir = None,
    mqtt_url: Annotated[str | None, typer.Option(help="Without it, a broker for trials is embedded.")] = None,
    model: Annotated[str | None, typer.Option(help="A bundled model's name, or a checkpoint folder.")] = None,
    device: Annotated[str | None, typer.Option(help="auto, cpu, cuda or cuda:N.")] = None,
    audiosocket_port: Annotated[int | None, typer.Option(help="Listen for Asterisk's AudioSocket.")] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Place one synthetic call and print its MQTT events.")] = False,
) -> None:
    """Run the daemon. Every setting is also a TOML key and a VOXSCREEN_ variable."""
    given = {"host": host, "port": port, "data_dir": data_dir, "mqtt_url": mqtt_url, "model": model, "device": device}
    settings = read_settings(config, audiosocket_port=audiosocket_port, **given)

    import uvloop

    from ..daemon import service

    async def when_ready(serving: "Serving") -> None:
        _introduce(settings, serving)
        if demo:
            await _demonstrate(settings, serving)

    uvloop.run(service.serve(settings, when_ready))


def _introduce(settings: "Settings", serving: "Serving") -> None:
    typer.echo(f"voxscreen is ready at {serving.url}. It is a screening aid, not a diagnosis or a medical device.")
    if not settings.mqtt_url:
        broker = serving.broker
        typer.echo(
            "No mqtt_url is set, so a broker for trials is embedded: loopback and MQTT 3.1.1 only, and it forgets "
            f"on restart.\nSubscribe, read-only: mqtt://{broker.username}:{broker.password}@{broker.host}:{broker.port}"
        )
    _show_login(settings, serving)


def _show_login(settings: "Settings", serving: "Serving") -> None:
    # A configured token is known to whoever set it, and has no place in a service's log.
    fragment = "" if settings.token else f"#token={quote(serving.folder.admin_token)}"
    typer.echo(f"Log in: {serving.url}/{fragment}")


async def _demonstrate(settings: "Settings", serving: "Serving") -> None:
    from ..daemon.demo import demonstrate

    typer.echo("\nPlacing one call with a synthetic voice. It is nobody's, so its score means nothing.")
    await demonstrate(serving, settings, lambda topic, body: typer.echo(f"{topic} {body}"))
    typer.echo("\nStill serving; Ctrl-C stops.")
    _show_login(settings, serving)
