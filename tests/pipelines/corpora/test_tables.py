import csv
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxscreen.models.errors import InputError
from voxscreen.pipelines.corpora.labels import Label, read_label
from voxscreen.pipelines.corpora.tables import SEPARATORS, read_table


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def read(content, name="table.csv"):
        path = tmp_path_factory.getbasetemp() / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ["speaker", "score"], ["source_rate"])

    return read


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("speaker,score\na,0.5", 2),
        ("\ufeffspeaker,score\r\na,0.5\r\n", 2),
        ("speaker,score\ra,0.5\r", 2),
        ("speaker;score\na;0,5\n", 2),
        ('speaker,score\na,"0,5"\n', 2),
        ("speaker\tscore\na\t5e-1\n", 2),
        ("sep=|\nspeaker|score\na|.5\n", 3),
        ('" SCORE ", notes, "Speaker"\n 0.5 , "x, y", a\n', 2),
        ("Scores, by speaker; March\n\n;;\n;speaker;score\n\n;a;0,5\n;;\n", 6),
        ("speaker,score,Source rate (Hz)\na,0.5,\nspeaker,score,source_rate", 2),
        ("speaker,score\na,0.5,,\nspeaker,score\n", 2),
        ('speaker;score;notes\na;0,5;"soft,"\n', 2),
    ],
)
def test_read_table_as_saved(read, text, line):
    (row,) = read(text)
    assert (row.line, row.text("speaker"), row.number("score"), row.has("source_rate")) == (line, "a", 0.5, False)


@given(
    separator=st.sampled_from(SEPARATORS),
    rows=st.lists(
        st.tuples(st.text("aé7 ,;|\"'\n").map(str.strip).filter(bool), st.floats(-1e6, 1e6)), min_size=1, max_size=5
    ),
    decimal=st.sampled_from(".,"),
)
def test_read_table_returns_what_was_written(read, separator, rows, decimal):
    text = io.StringIO()
    cells = [(speaker, repr(score).replace(".", decimal)) for speaker, score in rows]
    csv.writer(text, delimiter=separator).writerows([("Speaker", "Score"), *cells])
    assert [(row.text("speaker"), row.number("score")) for row in read(text.getvalue())] == rows


def test_read_table_finds_the_sheet_in_a_workbook(read):
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet()
    for cells in (["Scores"], [], [None, "Speaker", "Score", "Source rate"], [None, 7, 0.25, 8000], [None, "b", "0,5"]):
        sheet.append(cells)
    workbook.save(file)
    rows = read(file.getvalue(), "TABLE.XLSX")
    assert [(row.line, row.text("speaker"), row.number("score"), row.cells["source_rate"]) for row in rows] == [
        (4, "7", 0.25, "8000"),
        (5, "b", 0.5, ""),
    ]


def test_read_table_fills_merged_cells_and_warns_of_a_second_table(read, caplog):
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    for cells in (["Speaker", "Score", "Source rate (Hz)"], ["a", 1, 8000], [None, 2], ["b", 3]):
        workbook.active.append(cells)
    for span in ("A2:A3", "C2:C3"):
        workbook.active.merge_cells(span)
    workbook.copy_worksheet(workbook.active)
    workbook.save(file)
    rows = read(file.getvalue(), "table.xlsx")
    assert [tuple(row.cells.values()) for row in rows] == [("a", "1", "8000"), ("a", "2", "8000"), ("b", "3", "")]
    assert "on several sheets, and only the first is read" in caplog.text


def test_read_table_warns_of_a_column_that_may_be_meant(tmp_path, caplog):
    (tmp_path / "table.csv").write_text("speaker,Age at onset,Language,Speaker notes\na,50,en,")
    (row,) = read_table(tmp_path / "table.csv", ["speaker"], ["age"])
    (warning,) = caplog.messages
    assert not row.has("age")
    assert warning.endswith('the column "age_at_onset" is ignored. To have it read, name it age.')


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no column named speaker, score"),
        ("speaker;points\na;1", "no column named score"),
        ("speaker,score\n\n", "no rows"),
        ("speaker,score,Score\na,1,2", "line 1: there is more than one column named score"),
        ("speaker,score\na,0,75", 'line 2: "75" is beyond the last column'),
        ('speaker,score,notes\na,1,"soft\nb,2,\n', "line 2: a quotation mark is opened and never closed"),
        ('speaker,score,notes\na,1,"two\nlines"\nb,high,', 'line 4: score "high" is not a number'),
        ("speaker,score\na,inf", 'score "inf" is not a number'),
        ("speaker,score\na,1\x00", r"score '1\\x00' is not a number"),
        ("speaker,score\na", "line 2: score is empty"),
        ("speaker,score\né,1".encode("cp1252"), "not UTF-8"),
        ("speaker,score\na,1".encode("utf-16"), "not UTF-8"),
    ],
)
def test_read_table_names_the_cause(read, content, cause):
    with pytest.raises(InputError, match=f"table.csv.*{cause}"):
        [row.number("score") for row in read(content)]


@pytest.mark.parametrize(("name", "cause"), [("old.xls", "Save it as xlsx"), ("text.xlsx", "not a readable xlsx")])
def test_read_table_refuses_other_workbooks(read, name, cause):
    with pytest.raises(InputError, match=cause):
        read("speaker,score\na,1", name)


@pytest.mark.parametrize(
    ("label", "spellings"),
    [
        (Label.PD, ["pd", "PD.", "1", "1.0", "1,00", "TRUE", "Parkinson's disease", "PwPD", "\uff50\uff44"]),
        (Label.HEALTHY, ["healthy", "0", "0.0", "HC", "Healthy Control", "non-PD", "No"]),
        (Label.VOICE_DISORDER, ["voice_disorder", "Voice disorder", "voice-disorder", "dysphonia"]),
    ],
)
def test_read_label_knows_usual_spellings(read, label, spellings):
    rows = read("speaker;score\n" + "".join(f"a;{spelling}\n" for spelling in spellings))
    assert [read_label(row, "score") for row in rows] == [label] * len(spellings)


@pytest.mark.parametrize("spelling", ["-1", "2", "0.5", "10", "pd?"])
def test_read_label_does_not_guess(read, spelling):
    with pytest.raises(InputError, match=r"line 2: .* is not understood"):
        read_label(read(f"speaker,score\na,{spelling}")[0], "score")
