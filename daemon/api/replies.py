"""Replies, and the one place where errors become them."""

import logging
from collections.abc import Mapping

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, ValidationError

from ...config.problems import explain
from ...models.errors import InputError
from ..messages import CallRefusedError
from ..store.database import StoreUnavailableError

log = logging.getLogger(__name__)


class Problem(BaseModel):
    error: str


def reply(body: BaseModel, status: int = 200) -> web.Response:
    return web.json_response(text=body.model_dump_json(), status=status)


def problem(status: int, message: str, headers: Mapping[str, str] | None = None) -> web.Response:
    return web.json_response(Problem(error=message).model_dump(), status=status, headers=headers)


def no_such_call() -> web.HTTPNotFound:
    return web.HTTPNotFound(text="No call has that id.")


@web.middleware
async def errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:  # noqa: PLR0911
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
    except web.HTTPError as error:
        return problem(error.status, error.text or error.reason)
    except Exception as error:
        # A redirect is no error, and once a reply has begun it is too late for another.
        if isinstance(error, web.HTTPException) or request.writer.output_size:
            raise
        log.exception("A request failed")
        return problem(500, "The daemon met an unexpected error. Its log has the details.")
