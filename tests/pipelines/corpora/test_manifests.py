import csv
from pathlib import Path

import pytest

from voxscreen.models.errors import InputError
from voxscreen.pipelines.corpora.manifests import read_corpora
from voxscreen.pipelines.corpora.recording import Recording


def write_site(folder, *rows, header="path,speaker,label"):
    (folder / "sub").mkdir(parents=True)
    for name in ("a.wav", "b.wav", "c.wav", "sub/José 1.wav"):
        (folder / name).touch()
    (folder / "manifest.csv").write_text("\n".join([header, *rows]), encoding="utf-8")
    return folder / "manifest.csv"


def speakers(*sources):
    return [recording.speaker for recording in read_corpora(sources)]


def test_read_corpora_needs_only_three_columns(tmp_path, monkeypatch):
    monkeypatch.chdir(write_site(tmp_path / "clinic", "a.wav,s1,1").parent)
    expected = [Recording(path=Path("a.wav"), corpus="clinic", speaker="s1", is_patient=True)]
    assert read_corpora([Path("manifest.csv")]) == read_corpora([Path()]) == expected


def test_read_corpora_reads_every_column(tmp_path):
    header = "Path;Speaker;Label;Task;Age;Gender;Diagnosis;Corpus;Channel;Source rate"
    rows = ("a.wav;s1;Voice disorder;Reading;68,5;female;Nodule;ENT;right;44.100", "b.wav;s2;HC;;n/a;;Normal;ent;1.0;")
    first, second = read_corpora([write_site(tmp_path, *rows, header=header)])
    assert (first.is_patient, first.task, first.age, first.sex) == (False, "speech", 68.5, "F")
    assert (first.diagnosis, first.corpus, first.channel, first.source_rate) == ("nodule", "ENT", 2, 44100)
    assert second == Recording(path=tmp_path / "b.wav", corpus="ENT", speaker="s2", is_patient=False, channel=1)


def test_read_corpora_remembers_a_disorder_with_no_diagnosis(tmp_path):
    (recording,) = read_corpora([write_site(tmp_path, "a.wav,s1,voice_disorder")])
    assert (recording.is_patient, recording.diagnosis) == (False, "unspecified voice disorder")


@pytest.mark.parametrize("path", ["sub\\José 1.wav", ".\\SUB\\josé 1.WAV", "sub/Jose\u0301 1.wav", "{}/sub/José 1.wav"])
def test_read_corpora_finds_paths_from_any_system(tmp_path, path):
    (recording,) = read_corpora([write_site(tmp_path, f"{path.format(tmp_path)},s1,pd")])
    assert recording.path.samefile(tmp_path / "sub/José 1.wav")


@pytest.mark.parametrize(
    ("column", "value"),
    [
        *[("path", "d.wav"), ("path", "sub"), ("path", "a.wav/b.wav"), ("label", "maybe"), ("task", "singing")],
        *[("age", "1954"), ("age", "-1"), ("sex", "1"), ("channel", "0"), ("channel", "1.5"), ("source_rate", "44.1")],
    ],
)
def test_read_corpora_names_the_file_line_and_value(tmp_path, column, value):
    cells = {"path": "a.wav", "speaker": "s1", "label": "pd", column: value}
    manifest = write_site(tmp_path, "", ",".join(cells.values()), header=",".join(cells))
    with pytest.raises(InputError) as error:
        read_corpora([manifest])
    assert str(error.value).startswith(f'{manifest}, line 3: {column} "{value}" ')


def test_read_corpora_refuses_a_source_with_no_single_manifest(tmp_path):
    with pytest.raises(InputError, match="holds no manifest"):
        read_corpora([tmp_path])
    with pytest.raises(InputError, match="No such file"):
        read_corpora([tmp_path / "manifest.csv"])
    write_site(tmp_path, "a.wav,s1,pd").with_suffix(".xlsx").touch()
    with pytest.raises(InputError, match="Name the one to use"):
        read_corpora([tmp_path])


@pytest.mark.parametrize("spellings", [("P1", "p1", " p 1 "), ("P1", "P01", "p-001"), ("7", "007", "7.0")])
def test_speaker_is_one_however_typed(tmp_path, spellings):
    rows = [f"{name}.wav,{speaker},pd" for name, speaker in zip("abc", spellings, strict=True)]
    assert speakers(write_site(tmp_path, *rows)) == [spellings[0]] * 3


@pytest.mark.parametrize("ids", [["1-11", "11-1", "111"], ["P1", "P10", "P100"], ["1", "1.1", "1.10"]])
def test_speakers_with_like_ids_stay_apart(tmp_path, ids):
    rows = [f"{name}.wav,{speaker},pd" for name, speaker in zip("abc", ids, strict=True)]
    assert speakers(write_site(tmp_path, *rows)) == ids


def test_speaker_in_two_corpora_is_one_person(tmp_path, caplog):
    north, south = write_site(tmp_path / "north", "a.wav,p1,pd"), write_site(tmp_path / "south", "a.wav,P1,pd")
    assert speakers(north, south) == speakers(south, north) == ["P1", "P1"]
    assert "taken as one person: 1" in caplog.text


@pytest.mark.parametrize("other", ["healthy,F", "pd,M"])
def test_speaker_that_corpora_disagree_about_is_two_people(tmp_path, caplog, other):
    for site, facts in {"east": "pd,F", "north": other, "south": "pd,F"}.items():
        write_site(tmp_path / site, f"a.wav,1,{facts}", header="path,speaker,label,sex")
    assert speakers(tmp_path) == ["east/1", "north/1", "east/1"]
    assert "taken as different people" in caplog.text


def test_speaker_in_both_classes_of_one_corpus_is_refused(tmp_path):
    with pytest.raises(InputError, match=r'line 3: speaker "S1" is a control here but a patient at .*line 2'):
        read_corpora([write_site(tmp_path, "a.wav,s1,pd", "b.wav,S1,healthy")])


def test_real_corpora_keep_their_speakers_and_labels(corpora):
    expected = [
        (manifest.parent / row["path"], manifest.parent.name, row["speaker"], row["label"] == "pd")
        for manifest in sorted(corpora.glob("*/manifest.csv"))
        for row in csv.DictReader(manifest.read_text(encoding="utf-8").splitlines())
    ]
    assert [(each.path, each.corpus, each.speaker, each.is_patient) for each in read_corpora([corpora])] == expected
