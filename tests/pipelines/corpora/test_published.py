"""The published layouts, with made-up names."""

import openpyxl
import pytest

from tests.support.voices import LIVELY, write_wav
from voxscreen.models.errors import InputError
from voxscreen.pipelines.corpora.manifests import read_corpora
from voxscreen.pipelines.training.examples import prepare_examples
from voxscreen.pipelines.training.recipe import read_recipe

YOUNG, ELDERLY, PD = "15 Young Healthy Control", "22 Elderly Healthy Control", "28 People with Parkinson's disease"
IPVS = {
    f"{YOUNG}/Alba Q/B1XXQQYYZZ94M100120171015.wav": ("ipvs-young01", "speech", None, None),
    f"{YOUNG}/Bruno Q/PR11XXQQYYZZ94M100120171016..wav": ("ipvs-young02", "speech", None, None),
    f"{ELDERLY}/CARLA Q/D1CQAURELX55F170320171104.wav": ("ipvs-elderly01", "ddk", 62, "F"),
    f"{ELDERLY}/CARLA Q/FB1CQAURELX55F170320171105.WAV": ("ipvs-elderly01", "speech", 62, "F"),
    f"{ELDERLY}/CARLA Q/B1CQAURELX63F170320171106.wav": ("ipvs-elderly01", "speech", 62, "F"),
    f"{PD}/1-5/Dario Q/VA1dqaurei_46M1606161659.wav": ("ipvs-pd01", "vowel", 71, "M"),
    f"{PD}/11-16/DARIO Q/VU2DQUAERI 46M240120171920.wav": ("ipvs-pd01", "vowel", 71, "M"),
    f"{PD}/17-28/Dario Q/B2DQAORZIX47M100220171328.wav": ("ipvs-pd02", "speech", 70, "M"),
}


def write_files(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)


def test_ipvs_joins_repeat_visits_and_parts_namesakes(tmp_path):
    folder = tmp_path / "download" / "Italian Parkinson's Voice and speech"
    write_files(folder, [*IPVS, f"{PD}/TAB 5.xlsx", f"{PD}/1-5/Dario Q/._VA1.wav"])
    recordings = read_corpora([tmp_path])
    assert {
        str(each.path.relative_to(folder)): (each.speaker, each.task, each.age, each.sex) for each in recordings
    } == IPVS
    assert {each.speaker for each in recordings if each.is_patient} == {"ipvs-pd01", "ipvs-pd02"}
    assert "dario" not in repr(recordings).lower()


def test_ipvs_drops_a_duplicate_file(tmp_path):
    write_files(tmp_path, IPVS)
    (tmp_path / YOUNG / "Bruno Q/B2XXQQYYZZ94M100120171017.wav").write_text(next(iter(IPVS)))
    assert {str(each.path.relative_to(tmp_path)) for each in read_corpora([tmp_path])} == set(IPVS)


def test_ipvs_keeps_names_out_of_errors(tmp_path):
    write_files(tmp_path, IPVS)
    (tmp_path / YOUNG / "Bruno Q/B2.wav").symlink_to("missing")
    with pytest.raises(InputError, match="No such file") as error:
        read_corpora([tmp_path])
    assert "Bruno" not in str(error.value)


def test_ipvs_keeps_scrambled_names_out_of_messages_about_audio(tmp_path, caplog):
    write_files(tmp_path, IPVS)
    damaged = write_wav(tmp_path / next(iter(IPVS)), LIVELY.speech(4))
    damaged.write_bytes(damaged.read_bytes()[:9000])
    with pytest.raises(InputError, match="VU2 of ipvs-pd01: the recording is not audio") as error:
        prepare_examples(read_corpora([tmp_path]), read_recipe("fbdnn"))
    assert "B1 of ipvs-young01: the recording holds less audio" in caplog.text
    assert "Q" not in str(error.value) + "".join(caplog.messages)


def test_uams_takes_age_and_sex_from_its_workbook(tmp_path, caplog):
    write_files(tmp_path, ["HC_AH/HC_AH/AH_1A_F0.wav", "PD_AH/AH_20-B1.wav", "PD_AH/AH_21-C2.wav"])
    workbook = openpyxl.Workbook()
    for cells in (["Sample ID", "Label", "Age", "Sex"], ["AH_1A_F0", "HC", 43, "M"], ["AH_20-B1", "PwPD", 70.5, "F"]):
        workbook.active.append(cells)
    workbook.save(tmp_path / "Demographics_age_sex.xlsx")
    assert [(each.speaker, each.is_patient, each.task, each.age, each.sex) for each in read_corpora([tmp_path])] == [
        ("uams-1A_F0", False, "vowel", 43, "M"),
        ("uams-20-B1", True, "vowel", 70.5, "F"),
        ("uams-21-C2", True, "vowel", None, None),
    ]
    assert "no age or sex" in caplog.text


def test_mdvr_kcl_joins_a_speakers_two_tasks(tmp_path):
    reading = ["ReadText/HC/ID22_hc_0_0_0.wav", "ReadText/PD/ID02_pd_2_0_0.wav"]
    write_files(tmp_path, [*reading, "SpontaneousDialogue/HC/ID22hc_0_0_0.wav"])
    assert [(each.speaker, each.is_patient) for each in read_corpora([tmp_path])] == [
        ("mdvr-kcl-22", False),
        ("mdvr-kcl-02", True),
        ("mdvr-kcl-22", False),
    ]


def test_mdvr_kcl_refuses_a_file_in_the_wrong_class(tmp_path):
    write_files(tmp_path, ["ReadText/HC/ID02_pd_2_0_0.wav"])
    with pytest.raises(InputError, match=r"ID02_pd_2_0_0\.wav is not named as MDVR-KCL's HC files are"):
        read_corpora([tmp_path])
