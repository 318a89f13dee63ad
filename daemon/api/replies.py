"""Replies, and the one place where errors become them."""

from collections.abc import Mapping

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, ValidationError

from ...config.problems import explain
from ...models.errors import InputError
from ..messages import CallRefusedError
from ..store.database import StoreUnavailableError


class Problem(BaseModel):
    error: str


def reply(body: BaseModel, status: int = 200) -> web.Response:
    return web.json_response(text=body.model_dump_json(), status=status)


def problem(status: int, message: str, headers: Mapping[str, str] | None = None) -> web.Response:
    return web.json_response(Problem(error=message).model_dump(), status=status, headers=headers)


def no_such_call() -> web.HTTPNotFound:
    return web.HTTPNotFound(text="No call has that id.")


@web.middleware
async def errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except ValidationError as error:
        return problem(400, explain(error))
    except InputError as error:
        return problem(400, str(error))
    except CallRefusedError as refusal:
        return problem(refusal.http_status, str(refusal))
    except StoreUnavailableError as error:
        return problem(503, f"The store is unavailable: {error}")
    except web.HTTPClientError as error:
        return problem(error.status, error.text or error.reason)
