from tests.support.stores import MODEL
from voxscreen.daemon.store.results import remember_baseline, stream_scores
from voxscreen.pipelines.screening.baseline import Baseline
from voxscreen.pipelines.screening.evidence import Tally
from voxscreen.pipelines.screening.results import Result


async def test_a_streams_score_is_given_as_it_was_counted(store):
    unit = {"mean": 0, "between": 1, "within": 0, "lag_correlation": 0}
    streams = [{"kind": "speech", "ceiling": 3, **unit}, {"kind": "vowel", **unit}]
    await store.write(remember_baseline, "m1", Baseline(streams=streams, correlation=[[1, 0], [0, 1]]))
    evidence = dict.fromkeys(["speech.network", "vowel.network"], Tally(1, 5.9, 5.9))
    result = Result(call_id="c", outcome="review", reason=None, threshold=2, evidence=evidence, **MODEL)

    assert await store.read(stream_scores, result) == {"speech.network": 3, "vowel.network": 5.9}
