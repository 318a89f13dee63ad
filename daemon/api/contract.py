"""What a handler takes and gives. The OpenAPI document is made from these notes and the handlers' docstrings."""

from collections.abc import Callable
from dataclasses import dataclass

from aiohttp.typedefs import Handler
from pydantic import BaseModel

from ..messages import Text
from .access import Marked

JSON = "application/json"


class OneCall(BaseModel, extra="forbid", use_attribute_docstrings=True, coerce_numbers_to_str=True):
    call_id: Text


@dataclass(frozen=True, kw_only=True)
class Contract:
    """Decorates a handler. A media type other than JSON needs no model."""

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
