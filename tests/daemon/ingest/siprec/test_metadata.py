"""Finding the patient, in the shapes of metadata that vendors send."""

from contextlib import suppress

import pytest
from hypothesis import given, settings

from tests.support.sip import CLINICIAN, PATIENT, metadata
from tests.support.splitting import damaged
from voxscreen.config.routes import Siprec
from voxscreen.daemon.ingest.facts import Stated
from voxscreen.daemon.ingest.siprec.metadata import Metadata
from voxscreen.daemon.ingest.siprec.patient import PatientFinder
from voxscreen.daemon.ingest.siprec.speakers import Speakers
from voxscreen.models.errors import InputError

BY_STAFF, BY_CALLER = Siprec(port=1, staff=[r".*@clinic\.example"]), Siprec(port=1, patient="caller")
BY_LABEL = Siprec(port=1, patient_label="2")
COLLEAGUE, OTHER = "2002@clinic.example", "other@carrier.example"

# In each, the patient is the caller and sends the second stream.
VENDORS = {
    "RFC 7865": metadata("s", [(PATIENT, "2"), (CLINICIAN, "1")]),
    "Oracle": f"""<recording xmlns="urn:ietf:params:xml:ns:recording" xmlns:apkt="urn:vendor"><session id="s"/>
        <participant id="a"><nameID aor="sip:{CLINICIAN}"/><send>x</send>
          <extensiondata><apkt:callingParty>false</apkt:callingParty></extensiondata></participant>
        <participant id="b"><nameID aor="sip:{PATIENT};user=phone"/><send>y</send>
          <extensiondata><apkt:callingParty>true</apkt:callingParty></extensiondata></participant>
        <stream id="x"><label>1</label><mode>separate</mode></stream><stream id="y"><label>2</label></stream>
        </recording>""",
    "Ribbon": f"""<t:recording xmlns:t="urn:ietf:params:xml:ns:recording"><t:group group_id="g">
        <callData xmlns="urn:vendor"><fromhdr>"A" &lt;sip:{PATIENT}:5060&gt;;tag=1</fromhdr></callData></t:group>
        <t:session session_id="s"/>
        <t:participant participant_id="a"><t:nameID aor="{CLINICIAN}"/></t:participant>
        <t:participant participant_id="b"><t:nameID aor="{PATIENT}"/></t:participant>
        <t:stream stream_id="x"><t:label>1</t:label></t:stream><t:stream stream_id="y"><t:label>2</t:label></t:stream>
        <t:participantstreamassoc participant_id="a"><t:send>x</t:send><t:recv>y</t:recv></t:participantstreamassoc>
        <t:participantstreamassoc participant_id="b"><t:send>y</t:send><t:recv>x</t:recv></t:participantstreamassoc>
        </t:recording>""",
    "early draft": f"""<recording_metadata><dataMode>complete</dataMode><session id="s"/>
        <participant id="b"><aor>tel:+447700900123</aor><send><id>y</id></send><recv>x</recv></participant>
        <participant id="a"><aor>sip:{CLINICIAN}</aor><send><id>x</id></send><recv>y</recv></participant>
        <stream id="x"><label>1</label></stream><stream id="y"><label>2</label></stream></recording_metadata>""",
}


def follow(route, *documents, labels=("1", "2"), stated=None):
    """After each document, the patient's label and the call that began, if any."""
    stated = stated or Stated()
    state, finder, speakers, steps = Metadata(), PatientFinder(route), Speakers(route, "sip-id", stated), []
    for document in documents:
        state.update(document.encode())
        finding = finder.find(state, labels)
        steps.append((finding.label, next(iter(speakers.follow(finding, state.session_id, stated)), None)))
    return steps


def calls(steps):
    return [(label, begin and begin.facts.call_id) for label, begin in steps]


@pytest.mark.parametrize("route", [BY_STAFF, BY_CALLER, BY_LABEL], ids=["staff", "caller", "label"])
@pytest.mark.parametrize("vendor", VENDORS)
def test_every_rule_finds_the_patient_in_every_vendors_metadata(route, vendor):
    ((label, begin),) = follow(route.model_copy(update={"number_as_caller_id": True}), VENDORS[vendor])
    assert (label, begin.facts.call_id, begin.facts.caller_id) == ("2", "s", "+447700900123")


@pytest.mark.parametrize("route", [BY_STAFF, Siprec(port=1, patient="callee")])
def test_on_an_outbound_call_the_patient_is_the_callee(route):
    assert calls(follow(route, metadata("s", [(CLINICIAN, "1"), (PATIENT, "2")]))) == [("2", "s")]


@pytest.mark.parametrize("route", [BY_STAFF, BY_CALLER])
def test_a_transfer_between_staff_keeps_the_call_whatever_the_order_or_session(route):
    moved = metadata("t", [(COLLEAGUE, "1"), (PATIENT, "2")])
    assert calls(follow(route, metadata("s"), moved)) == [("1", "s"), ("2", None)]


@pytest.mark.parametrize("route", [BY_STAFF, BY_CALLER])
def test_a_partial_update_can_replace_the_patient_who_leaves_their_facts_behind(route):
    left = f'<participantsessionassoc participant_id="id-{PATIENT}"><disassociate-time>2030</disassociate-time>'
    update = metadata("s", [(OTHER, "1")], "partial", f"{left}</participantsessionassoc>")
    steps = follow(route, metadata("s"), update, stated=Stated(consent=True, caller_id="p1"))
    assert calls(steps) == [("1", "s"), ("1", "s.2")]
    second = steps[1][1]
    assert (second.is_newcomer, second.facts.consent, second.facts.caller_id) == (True, None, None)


def test_one_recording_session_serves_calls_in_turn_but_does_not_renew_a_consent():
    steps = follow(BY_STAFF, metadata("s"), metadata("t", [(OTHER, "1"), (CLINICIAN, "2")]), metadata("u"))
    assert [(begin.facts.call_id, begin.is_newcomer) for _, begin in steps] == [("s", False), ("t", False), ("u", True)]


def test_nothing_is_heard_before_the_answer_or_while_others_share_the_stream():
    ringing = metadata("s", [(PATIENT, None), (CLINICIAN, None)])
    conference = metadata("s", [(PATIENT, "1"), (OTHER, "1"), (CLINICIAN, "2")])
    steps = follow(BY_STAFF, ringing, metadata("s"), conference, metadata("s"))
    assert calls(steps) == [(None, None), ("1", "s"), (None, None), ("1", None)]


@pytest.mark.parametrize("route", [BY_STAFF, BY_CALLER, BY_LABEL])
@pytest.mark.parametrize(
    "xml", ["<recording/>", metadata("s", [(PATIENT, "2")]).replace("</label>", "</label><mode>mixed</mode>")]
)
def test_a_lone_stream_that_nothing_vouches_for_is_mixed(route, xml):
    state = Metadata()
    state.update(xml.encode())
    finding = PatientFinder(route).find(state, ["2"])
    assert (finding.label, finding.is_mixed) == (None, True)


def test_where_no_senders_are_named_only_a_label_finds_the_patient():
    silent = [f'<recording><session session_id="{name}"/></recording>' for name in "sst"]
    assert calls(follow(BY_CALLER, silent[0])) == [(None, None)]
    assert calls(follow(BY_LABEL, *silent)) == [("2", "s"), ("2", None), ("2", "t")]


def test_a_sip_call_id_is_never_published():
    speakers = Speakers(BY_LABEL, PATIENT, Stated())
    assert "7700900123" not in speakers.unheard()[0].facts.call_id


@pytest.mark.parametrize(
    "xml",
    [
        "<!DOCTYPE recording><recording/>",
        '<?xml version="1.0" encoding="no-such"?><recording/>',
        metadata("s", [(f"{number}@h", "1") for number in range(70)]),
        "<participant>" * 2000 + "</participant>" * 2000,
    ],
    ids=["dtd", "encoding", "crowd", "nesting"],
)
def test_metadata_that_is_unsafe_or_too_large_is_refused(xml):
    with pytest.raises(InputError):
        Metadata().update(xml.encode())


@settings(max_examples=300)
@given(damaged(VENDORS["Oracle"].encode()))
def test_damaged_metadata_is_refused_or_never_gives_the_clinicians_stream(xml):
    state = Metadata()
    with suppress(InputError):
        state.update(xml)
        assert PatientFinder(BY_STAFF).find(state, ["1", "2"]).label in {"2", None}
