"""How screening is going at this site. Synthetic calls count in none of it."""

import math
import time

from sqlalchemy import ColumnElement, Connection, case, func, select

from ...pipelines.screening.results import Outcome, Published
from .records import SHOWN, Status
from .reviews import ALERTS, PERSON, STANDS
from .schema import calls, decisions

RECENT_DAYS = 30
Z_95 = 1.96
DAY_SECONDS = 24 * 3600


class PredictiveValue(Published, frozen=True):
    """The share of the people with a recorded diagnosis who had Parkinson's, with its 95% interval."""

    value: float
    low: float
    high: float


class SiteFigures(Published, frozen=True):
    recent_days: int
    recent_calls: dict[Outcome, int]
    """Calls that have ended, of those that began in the last `recent_days`."""
    confirmed: int
    """People with an alert who were later diagnosed with Parkinson's. Each counts once, however many alerts."""
    ruled_out: int
    unverified: int
    """People with an alert and no recorded diagnosis, dismissed ones included."""
    predictive_value: PredictiveValue | None


def site_figures(connection: Connection) -> SiteFigures:
    people = (
        select(_ever(Status.CONFIRMED).label("confirmed"), _ever(Status.CONFIRMED, Status.RULED_OUT).label("verified"))
        .select_from(ALERTS)
        .where(STANDS, ~calls.c.synthetic)
        .group_by(PERSON)
        .subquery()
    )
    sums = (func.coalesce(func.sum(column), 0) for column in people.c)
    alerted, confirmed, verified = connection.execute(select(func.count(), *sums)).one()
    return SiteFigures(
        recent_days=RECENT_DAYS,
        recent_calls=_recent_calls(connection),
        confirmed=confirmed,
        ruled_out=verified - confirmed,
        unverified=alerted - verified,
        predictive_value=_predictive_value(confirmed, verified) if verified else None,
    )


def _ever(*statuses: Status) -> ColumnElement[int]:
    return func.max(case((decisions.c.status.in_(statuses), 1), else_=0))


def _recent_calls(connection: Connection) -> dict[Outcome, int]:
    # Put this way, an index answers it alone.
    has_ended = calls.c.key.not_in(select(calls.c.key).where(calls.c.ended_at.is_(None)).correlate(None))
    is_recent = calls.c.started_at > time.time() - RECENT_DAYS * DAY_SECONDS
    query = select(func.count()).select_from(calls).where(SHOWN, is_recent, has_ended, ~calls.c.synthetic)
    return {outcome: connection.execute(query.where(calls.c.outcome == outcome)).scalar_one() for outcome in Outcome}


def _predictive_value(confirmed: int, verified: int) -> PredictiveValue:
    """Wilson's interval, which unlike an exact one needs no statistics library in the daemon."""
    middle = confirmed + Z_95**2 / 2
    margin = Z_95 * math.sqrt(confirmed * (verified - confirmed) / verified + Z_95**2 / 4)
    low, high = (round(abs(middle + side * margin) / (verified + Z_95**2), 6) for side in (-1, 1))
    return PredictiveValue(value=confirmed / verified, low=low, high=high)
