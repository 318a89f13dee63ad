"""Sets the threshold from a site's own calls. At low prevalence nearly all are controls, so none needs a diagnosis."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from scipy.stats import beta

from ...models.errors import InputError
from .baseline import Rule
from .manifest import Calibration, Manifest
from .results import Reason, Result
from .thresholds import conformal_threshold, fewest_callers


@dataclass(frozen=True)
class SiteCalibration:
    calibration: Calibration
    calls: int
    calls_above_checkpoint: int
    """Many mean that the site differs, or that the callers were not mostly controls."""
    unidentified_calls: int
    """Each was taken for a caller of its own."""
    rate_interval: tuple[float, float]
    """The alert rate among future callers like these lies here, with 95% confidence."""


def calibrate_site(
    manifest: Manifest, results: Iterable[Result], rule: Rule, alert_rate: float, site: str
) -> SiteCalibration:
    if not 0 < alert_rate <= 0.5:  # noqa: PLR2004
        raise InputError("The alert rate is a share above 0 and at most 0.5: write 5% as 0.05.")
    peaks: dict[str, list[float]] = defaultdict(list)
    seen, unidentified = set(), 0
    for result in results:
        is_comparable = (result.model_id, result.rule) == (manifest.model_id, rule) and not result.synthetic
        # The very same measures mean the very same audio, under whatever name it came.
        if (
            is_comparable
            and result.reason in {None, Reason.SHADOW}
            and result.score is not None
            and result.measures not in seen
        ):
            seen.add(result.measures)
            unidentified += result.caller is None
            peaks[result.caller or f"call {len(seen)}"].append(result.score)
    callers, needed = len(peaks), fewest_callers(alert_rate)
    if callers < needed:
        raise InputError(
            f"Too few distinct callers: an alert rate of {100 * alert_rate:g}% needs {needed}, and there are "
            f"{callers}. Only real, assessed calls scored by model {manifest.model_id} with the {rule} rule count, "
            "and copies count once."
        )
    calibration = Calibration(
        model_id=manifest.model_id,
        source=f"site {site}",
        alert_rate=alert_rate,
        callers=callers,
        thresholds={rule: conformal_threshold(peaks, alert_rate)},
    )
    rank = math.ceil((callers + 1) * (1 - alert_rate) - 1e-9)
    low, high = beta.interval(0.95, callers + 1 - rank, rank)
    above = sum(peak > manifest.threshold(rule) for calls in peaks.values() for peak in calls)
    return SiteCalibration(calibration, len(seen), above, unidentified, (float(low), float(high)))
