"""What staff need to know in order to read a result at this site."""

from aiohttp import web

from ...config.console import Console
from ...pipelines.audio.settings import Kind
from ...pipelines.screening.results import Published
from ..store.figures import SiteFigures, site_figures
from .access import Role, open_to
from .context import SWITCHBOARD, database_of
from .contract import Contract
from .replies import reply

routes = web.RouteTableDef()

FEWEST_PEOPLE = 1000
FEWEST_PATIENTS = 10


class Expectation(Published, frozen=True):
    """What to expect of this many people who each make one assessable call. A calculation, not a measurement."""

    people: int
    true_alerts: int
    false_alerts: int
    missed: int
    prevalence: float
    """Assumed, like `sensitivity`: both are settings."""
    sensitivity: float
    alert_rate: float
    """The share of control callers that the threshold was set to flag."""

    @classmethod
    def of(cls, console: Console, alert_rate: float) -> "Expectation":
        people = FEWEST_PEOPLE
        while round(people * console.prevalence) < FEWEST_PATIENTS:
            people *= 10
        patients = round(people * console.prevalence)
        found = round(patients * console.sensitivity)
        return cls(
            people=people,
            true_alerts=found,
            false_alerts=round((people - patients) * alert_rate),
            missed=patients - found,
            prevalence=console.prevalence,
            sensitivity=console.sensitivity,
            alert_rate=alert_rate,
        )


class Site(Published, frozen=True):
    site: str
    shadow: bool
    model_id: str
    calibration_id: str
    calibration_callers: int
    enough_voice: dict[Kind, float]
    """The seconds of either kind that an outcome needs."""
    control_ranges: dict[str, tuple[float, float]]
    """The middle 90% of control callers, for each voice measure."""
    expectation: Expectation
    public_url: str | None
    upload_bytes: int


@routes.get("/v1/site")
@open_to(Role.CLINICIAN)
@Contract(reply=Site)
async def describe_site(request: web.Request) -> web.Response:
    """The model that new calls get, and what its alerts mean here."""
    switchboard = request.app[SWITCHBOARD]
    settings, manifest = switchboard.settings, switchboard.model.manifest
    return reply(
        Site(
            site=settings.site,
            shadow=settings.shadow,
            model_id=manifest.model_id,
            calibration_id=manifest.calibration.id,
            calibration_callers=manifest.calibration.callers,
            enough_voice=manifest.enough_voice,
            control_ranges=manifest.control_ranges,
            expectation=Expectation.of(settings.console, manifest.calibration.alert_rate),
            public_url=settings.console.public_url,
            upload_bytes=settings.limits.upload_bytes,
        )
    )


@routes.get("/v1/figures")
@open_to(Role.CLINICIAN)
@Contract(reply=SiteFigures)
async def figures(request: web.Request) -> web.Response:
    """The site's own predictive value, its unverified alerts and its recent outcomes."""
    return reply(await database_of(request).read(site_figures))
