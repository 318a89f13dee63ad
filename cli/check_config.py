import typer

from .options import Config
from .settings import read_settings


def check_config(config: Config = None) -> None:
    """Check the settings, TLS files, device, checkpoint and site's calibration, without starting anything."""
    settings = read_settings(config)

    from ..config.loading import unknown_names
    from ..daemon.calls.serving import with_site_calibration
    from ..daemon.mqtt.connection import BrokerAddress
    from ..daemon.store.database import Database
    from ..daemon.tls import server_tls
    from ..models.engine import choose_device
    from ..pipelines.screening.model import open_model

    for name in unknown_names():
        typer.echo(f"Warning: {name} is not a setting, and is ignored.", err=True)
    server_tls(settings)
    if settings.database_url:
        Database(settings.database_url.get_secret_value()).close()
    if settings.mqtt_url:
        BrokerAddress.configured(settings)
    if not settings.scoring_url:
        choose_device(settings.device)
    manifest = with_site_calibration(open_model(settings.model, "cpu", "fp32").manifest, settings)
    typer.echo(f"OK. Model {manifest.name} ({manifest.model_id}), threshold from {manifest.calibration.source}.")
