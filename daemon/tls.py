import ssl

from ..config.settings import Settings
from ..models.errors import InputError


def server_tls(settings: Settings) -> ssl.SSLContext | None:
    if settings.tls_certificate is None:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(settings.tls_certificate, settings.tls_key)
    except ssl.SSLError as error:
        raise InputError(f"tls_certificate and tls_key are not a matching pair in PEM: {error}") from error
    return context
