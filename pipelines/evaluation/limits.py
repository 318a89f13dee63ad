"""What a study's data cannot show."""

from collections.abc import Iterator

from ...models.telephone import SAMPLE_RATE
from ..audio.settings import Kind
from .cases import Cases


def untested(cases: Cases) -> Iterator[str]:
    assessed = cases.assessed
    for kind in Kind:
        sites = sorted({case.recording.corpus for case in assessed.patients if kind in case.task})
        what = "vowels" if kind is Kind.VOWEL else "speech"
        if not sites:
            yield f"Patients' {what}: there were none."
        elif len(sites) == 1:
            yield (
                f"Patients' {what} from a second site. All are from {sites[0]}, so the model may have learned its "
                "room, its line or its language."
            )
    if not any(case.recording.diagnosis and Kind.SPEECH in case.task for case in assessed.controls):
        yield "Long speech from hoarse voices: no control with a voice disorder spoke for long enough to be assessed."
    longest = max(len(case.example.samples) for case in cases) / SAMPLE_RATE
    yield f"Real long calls. The longest recording is {longest:.0f} s; anything longer is simulated."
    yield (
        "Free conversation, unless your own data hold it: the known corpora are held vowels and read text, with no "
        "second person on the line."
    )
    yield "The same person's calls on different days, which are only modelled."
    yield "People who are not yet diagnosed, whom screening is for. Their signs are likely to be milder."
