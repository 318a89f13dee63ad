"""Reading calls' results back."""

from collections.abc import Mapping
from typing import Any, TypeVar

from sqlalchemy import Connection, Row, insert, select

from ...pipelines.screening.aggregate import aggregate_caller
from ...pipelines.screening.baseline import Baseline
from ...pipelines.screening.results import Result
from .schema import calls, store_facts

CallRow = Row[*tuple[Any, ...]]
AnyResult = TypeVar("AnyResult", bound=Result)


def find_call(connection: Connection, call_id: str) -> CallRow | None:
    return connection.execute(select(calls).where(calls.c.call_id == call_id)).one_or_none()


def result_of(row: CallRow) -> Result:
    return Result.model_validate_json(row.result)


def result_columns(result: Result) -> Mapping[str, object]:
    return {"outcome": result.outcome, "synthetic": result.synthetic, "result": result.model_dump_json()}


def remember_baseline(connection: Connection, model_id: str, baseline: Baseline) -> None:
    """Kept with the calls, so that their evidence can be read after the checkpoint has gone."""
    if _baseline(connection, model_id) is None:
        connection.execute(insert(store_facts).values(name=f"baseline {model_id}", value=baseline.model_dump_json()))


def with_aggregate(connection: Connection, result: AnyResult) -> AnyResult:
    """Add the caller's aggregate, over this call and their ended calls with the same model.

    Synthetic calls and real ones never mix.
    """
    if result.caller is None or (baseline := _baseline(connection, result.model_id)) is None:
        return result
    others = select(calls.c.result).where(
        calls.c.caller == result.caller,
        calls.c.model_id == result.model_id,
        calls.c.synthetic == result.synthetic,
        calls.c.call_id != result.call_id,
        calls.c.ended_at.is_not(None),
    )
    results: list[Result] = [*map(Result.model_validate_json, connection.scalars(others)), result]
    return result.model_copy(update={"aggregate": aggregate_caller(baseline, results)})


def stream_scores(connection: Connection, result: Result) -> dict[str, float]:
    """What each stream of a call's evidence counted for: its own score, up to its ceiling."""
    baseline = _baseline(connection, result.model_id)
    streams = [stream for stream in baseline.streams if stream.name in result.evidence] if baseline else []
    return {each.name: each.capped(each.estimate(result.evidence[each.name], result.rule).score) for each in streams}


def _baseline(connection: Connection, model_id: str) -> Baseline | None:
    kept = connection.scalar(select(store_facts.c.value).where(store_facts.c.name == f"baseline {model_id}"))
    return Baseline.model_validate_json(kept) if kept else None
