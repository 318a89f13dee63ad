from pydantic import Field

from .section import Section


class Console(Section, frozen=True):
    prevalence: float = Field(0.01, gt=0, lt=1)
    """The share of this site's callers assumed to have undiagnosed Parkinson's. Reports explain an alert by it."""
    sensitivity: float = Field(0.4, gt=0, le=1)
    """The share of those callers assumed to raise an alert. No result depends on this or on `prevalence`."""
    link_hours: float = Field(48, gt=0, le=24 * 30)
    """How long a link to the guided test lasts."""
    public_url: str | None = Field(None, pattern=r"^https://[^\s?#]+$")
    """Where patients' phones reach the daemon, if staff use another address."""


class Retention(Section, frozen=True):
    call_days: float = Field(730, gt=0)
    """Calls are removed this long after they began. `inf` keeps them."""
    audit_days: float = Field(2190, gt=0)
