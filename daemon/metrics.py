"""Every Prometheus metric. No label ever holds anything about a call or a caller."""

from typing import get_args

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

from ..pipelines.audio.gate import Drop
from ..pipelines.audio.settings import Kind
from ..pipelines.screening.results import Outcome, Reason
from .messages import RefusalReason

SECONDS = (0.001, 0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.125, 0.15, 0.2, 0.25, 0.5, 1, 2.5, 5, 10)
SIZES = (1, 2, 4, 8, 16, 32, 64, 128, 256)

CALLS_STARTED = Counter("voxscreen_calls_started", "Calls accepted.", ["route"])
CALLS_REFUSED = Counter("voxscreen_calls_refused", "Calls turned away.", ["reason"])
CALLS = Counter("voxscreen_calls", "Calls ended.", ["outcome"])
NOT_ASSESSABLE = Counter("voxscreen_not_assessable", "Calls ended as not assessable.", ["reason"])
LIVE_CALLS = Gauge("voxscreen_live_calls", "Calls in progress.", multiprocess_mode="livesum")
ALERTS = Counter("voxscreen_alerts", "Alerts raised.")
INPUT_ERRORS = Counter("voxscreen_input_errors", "Malformed or oversized input.", ["route"])
UNLISTED_SOURCES = Counter("voxscreen_unlisted_sources", "Connections and datagrams ignored.", ["route"])

VOICE = Counter("voxscreen_voice_seconds", "Voice scored.", ["kind"])
DROPPED = Counter("voxscreen_dropped_windows", "Windows not scored; `overload` is shed work.", ["reason"])
QUEUE_WAIT = Histogram("voxscreen_queue_wait_seconds", "A window's wait for its batch.", buckets=SECONDS)
BATCH_SIZE = Histogram("voxscreen_batch_size", "Windows scored together.", buckets=SIZES)
INFERENCE = Histogram("voxscreen_inference_seconds", "Scoring one batch.", buckets=SECONDS)
LATENCY = Histogram("voxscreen_event_latency_seconds", "From a window's end to its event.", buckets=SECONDS)
LOOP_LAG = Histogram("voxscreen_loop_lag_seconds", "How late the event loop runs a timer.", buckets=SECONDS)
TASKS = Gauge("voxscreen_tasks", "Tasks on the event loop. It follows the live calls.", multiprocess_mode="livesum")

BROKER_CONNECTED = Gauge("voxscreen_broker_connected", "1 while connected to MQTT.", multiprocess_mode="livemin")
OUTBOX_EVENTS = Gauge("voxscreen_outbox_events", "Events not yet delivered.", multiprocess_mode="livesum")
OUTBOX_AGE = Gauge("voxscreen_outbox_age_seconds", "The oldest undelivered event's age.", multiprocess_mode="livemax")
SCORES_UNSENT = Counter("voxscreen_scores_unsent", "Best-effort score events that were given up on.")
STORE_WRITABLE = Gauge("voxscreen_store_writable", "1 while the store takes writes.", multiprocess_mode="livemin")
PROBES = Counter("voxscreen_probes", "Synthetic self-test calls. No other count of calls includes them.", ["result"])
PROBE_PASSED_AT = Gauge(
    "voxscreen_probe_passed_timestamp_seconds", "The last pass, or else the start.", multiprocess_mode="livemin"
)
RELOADS = Counter("voxscreen_reloads", "Attempts to take up a checkpoint or calibration on SIGHUP.", ["result"])
MODEL = Gauge(
    "voxscreen_model_info",
    "1 for the model that new calls get.",
    ["model", "model_id", "architecture", "calibration", "calibration_id", "device", "precision"],
    multiprocess_mode="livemax",
)
CALIBRATED_RATE = Gauge(
    "voxscreen_calibrated_alert_rate", "The share of controls expected to alert.", multiprocess_mode="livemax"
)

disable_created_metrics()  # type: ignore[no-untyped-call]
# A series that appears only with its first event hides that event from rate().
for counter, labels in (
    (CALLS, Outcome),
    (CALLS_REFUSED, get_args(RefusalReason)),
    (NOT_ASSESSABLE, (*Reason, *Drop)),
    (VOICE, Kind),
    (DROPPED, Drop),
    (PROBES, ("passed", "failed")),
    (RELOADS, ("done", "failed")),
):
    for label in labels:
        counter.labels(label)
