from sqlalchemy import update

from tests.support.stores import add_call
from voxscreen.daemon.store import reviews
from voxscreen.daemon.store.calibration import controls
from voxscreen.daemon.store.records import Status
from voxscreen.daemon.store.reviews import VoidCause
from voxscreen.daemon.store.schema import calls


def fill(connection):
    def alert(status, **identity):
        reviews.decide(connection, "someone", call_id := add_call(connection, **identity), status)
        return call_id

    alert(Status.CONFIRMED)
    alert(Status.RULED_OUT, caller="ruled out")
    alert(Status.CONFIRMED, caller="practised on", synthetic=True)
    earlier = alert(Status.CONFIRMED, caller="confirmed")
    connection.execute(update(calls).where(calls.c.call_id == earlier).values(model_id="an earlier model"))
    for caller in ("known", "never scored"):
        reviews.void(connection, "someone", add_call(connection, caller=caller), VoidCause.ALREADY_DIAGNOSED)
    for caller in ("confirmed", "confirmed", "known", "practised on", None):
        add_call(connection, "no_flag", caller=caller)


async def test_every_call_of_a_diagnosed_caller_is_left_out(store):
    await store.write(fill)

    results, diagnosed, site = await store.read(controls, "m1")

    assert [result.caller for result in results] == ["ruled out", "practised on", None]
    assert (diagnosed, site) == (3, "s")
