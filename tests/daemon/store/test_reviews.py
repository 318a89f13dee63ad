"""Reviews, site figures, lists and search."""

import pytest
from scipy.stats import binomtest

from tests.support.stores import add_call
from voxscreen.daemon.store import records, reviews
from voxscreen.daemon.store.figures import site_figures
from voxscreen.daemon.store.records import CallFilter, Status
from voxscreen.daemon.store.reviews import VoidCause


async def listed(store, is_open=None, offset=0, limit=50):
    page = await store.read(reviews.page, is_open=is_open, offset=offset, limit=limit)
    return [(review.latest.call_id, review.status, review.alerts) for review in page.reviews]


async def decide(store, call_id, status):
    return await store.write(reviews.decide, "someone", call_id, Status(status))


def ids(calls):
    return [call.call_id for call in calls]


async def test_new_reviews_come_first_then_acknowledged_then_closed(store):
    new, acknowledged, dismissed, newer = [await store.write(add_call) for _ in range(4)]
    await store.write(add_call, "no_flag")
    await decide(store, acknowledged, "acknowledged")
    await decide(store, dismissed, "dismissed")

    everything = [(newer, "new", 1), (new, "new", 1), (acknowledged, "acknowledged", 1), (dismissed, "dismissed", 1)]
    assert await listed(store) == everything
    assert await listed(store, is_open=True, offset=1) == everything[1:3]
    assert await listed(store, is_open=False) == everything[3:]
    assert await store.read(reviews.count_new) == 2


async def test_repeat_alert_renews_an_open_review_but_not_a_closed_one(store):
    await decide(store, await store.write(add_call, caller="a"), "acknowledged")
    second = await store.write(add_call, caller="a")
    assert await listed(store) == [(second, "new", 2)]

    await decide(store, second, "dismissed")
    third = await store.write(add_call, caller="a")
    assert await listed(store) == [(third, "new", 1), (second, "dismissed", 2)]

    await decide(store, second, "acknowledged")
    assert await listed(store) == [(third, "new", 3)]


async def test_alert_that_came_after_the_one_that_was_seen_is_not_dismissed_with_it(store):
    seen, unseen = [await store.write(add_call, caller="a") for _ in range(2)]
    await decide(store, seen, "dismissed")
    assert await listed(store) == [(unseen, "new", 1), (seen, "dismissed", 1)]


async def test_dismissing_a_practice_call_leaves_the_patients_own_alert_open(store):
    own, practice = [await store.write(add_call, caller="a", synthetic=synthetic) for synthetic in (False, True)]
    await decide(store, practice, "dismissed")
    assert await listed(store) == [(own, "new", 1), (practice, "dismissed", 1)]


async def test_voided_alert_leaves_its_review_and_the_figures(store):
    first, second = [await store.write(add_call, caller="a") for _ in range(2)]
    await decide(store, second, "confirmed")

    await store.write(reviews.void, "someone", second, VoidCause.OTHER)
    assert await listed(store) == [(first, "confirmed", 1)]
    await store.write(reviews.void, "someone", first, VoidCause.OTHER)
    assert (await listed(store), (await store.read(site_figures)).predictive_value) == ([], None)


async def test_figures_count_people_once_and_leave_out_synthetic_live_and_old_calls(store):
    for caller, status in [
        ("a", "ruled_out"),
        ("a", "confirmed"),
        ("b", "ruled_out"),
        ("c", "ruled_out"),
        ("d", "dismissed"),
    ]:
        await decide(store, await store.write(add_call, caller=caller), status)
    await decide(store, await store.write(add_call, synthetic=True), "confirmed")
    await store.write(add_call, at=1e9)
    await store.write(add_call, "no_flag")
    await store.write(add_call, "no_flag", live=True)

    figures = await store.read(site_figures)

    assert (figures.confirmed, figures.ruled_out, figures.unverified) == (1, 2, 2)
    assert figures.recent_calls == {"review": 5, "no_flag": 1, "not_assessable": 0}
    wilson = binomtest(1, 3).proportion_ci(method="wilson")._asdict()
    assert vars(figures.predictive_value) == pytest.approx({"value": 1 / 3, **wilson}, abs=1e-4)


async def test_probe_is_never_shown(store):
    probe, _ = [
        await store.write(add_call, route="probe", live=live, caller="a", reference="r") for live in (False, True)
    ]

    assert await listed(store) == []
    assert (await store.read(records.live)).total == 0
    assert (await store.read(records.page, CallFilter(), None, 10)).calls == []
    assert vars(await store.read(records.search, "r", "a")) == {"of_patient": [], "by_reference": []}
    assert (await store.read(records.find_record, probe), await store.read(records.history, "a")) == (None, None)
    assert (await store.read(site_figures)).unverified == 0


async def test_pages_cover_every_call_once_even_when_they_began_together(store):
    made = [await store.write(add_call, at=1.7e9 + number // 3 / 7) for number in range(8)]
    seen, before = [], ""

    while before is not None:
        page = await store.read(records.page, CallFilter(), before, 2)
        seen, before = seen + ids(page.calls), page.next

    assert sorted(seen) == sorted(made)


async def test_search_takes_wildcards_as_text_and_keeps_ids_apart_from_references(store):
    plain, wild = [await store.write(add_call, reference=text) for text in ("ENT-100", "10%_\\'")]
    own = await store.write(add_call, caller="pseudonym")

    async def found(text):
        return ids((await store.read(records.search, text, "nobody")).by_reference)

    assert [await found(text) for text in ("ent-1", "%", "_", "\\'", "10", own)] == [
        [plain],
        [wild],
        [wild],
        [wild],
        [wild, plain],
        [own],
    ]
    assert ids((await store.read(records.search, "10", "pseudonym")).of_patient) == [own]


async def test_crowded_live_list_keeps_the_alerts(store, monkeypatch):
    monkeypatch.setattr(records, "MOST_LIVE", 2)
    alert, _, newest = [await store.write(add_call, outcome, live=True) for outcome in ("review", "no_flag", "no_flag")]

    live = await store.read(records.live)

    assert (ids(live.calls), live.total) == ([alert, newest], 3)
