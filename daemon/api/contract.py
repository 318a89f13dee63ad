"""What a handler takes and gives. The OpenAPI document is made from these notes and the handlers' docstrings."""

from collections.abc import Callable
from dataclasses import dataclass

from aiohttp.typedefs import Handler
from pydantic import BaseModel

from .access import Marked

JSON = "application/json"


@dataclass(frozen=True, kw_only=True)
class Contract:
    """Decorates a handler. A body or reply with a media type and no model is text."""

    query: type[BaseModel] | None = None
    body: type[BaseModel] | None = None
    body_type: str = JSON
    reply: type[BaseModel] | None = None
    reply_type: str = JSON
    statuses: tuple[int, ...] = (200,)

    def __call__(self, handler: Marked) -> Marked:
        _CONTRACTS[handler] = self
        return handler


_CONTRACTS: dict[Handler, Contract] = {}
contract_of: Callable[[Handler], Contract | None] = _CONTRACTS.get
