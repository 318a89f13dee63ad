import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..config.settings import Settings
from ..models.errors import InputError

# Given none, OpenSSL would ask the terminal for an encrypted key's password.
NO_PASSWORD = ""
PAIR = "must be a matching pair in PEM, with no password"


def server_tls(settings: Settings) -> ssl.SSLContext | None:
    if settings.tls_certificate is None:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    with _reading(f"tls_certificate and tls_key {PAIR}", settings.tls_certificate, settings.tls_key):
        context.load_cert_chain(settings.tls_certificate, settings.tls_key, NO_PASSWORD)
    return context


def broker_tls(settings: Settings) -> ssl.SSLContext:
    with _reading("mqtt_ca_file must hold certificates in PEM", settings.mqtt_ca_file):
        context = ssl.create_default_context(cafile=settings.mqtt_ca_file)
    if settings.mqtt_certificate:
        with _reading(f"mqtt_certificate and mqtt_key {PAIR}", settings.mqtt_certificate, settings.mqtt_key):
            context.load_cert_chain(settings.mqtt_certificate, settings.mqtt_key, NO_PASSWORD)
    return context


def trusting_own_certificate(settings: Settings) -> ssl.SSLContext:
    """For the daemon to call itself, at a local address that its certificate need not name."""
    context = ssl.create_default_context(cafile=settings.tls_certificate)
    context.check_hostname = False
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


@contextmanager
def _reading(requirement: str, *files: Path | None) -> Iterator[None]:
    paths = [path for path in files if path]
    try:
        for path in paths:  # OpenSSL does not say which file it could not open
            path.open("rb").close()
        yield
    except OSError as error:
        if error.filename:
            raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error
        raise InputError(f"{requirement} ({', '.join(map(str, paths))}): {error}") from error
