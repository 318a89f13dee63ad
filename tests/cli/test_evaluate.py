import json

import pytest
from typer.testing import CliRunner

from voxscreen.cli.main import app

# The Italian column of the U-lossian paper's Table 3, with intervals by the methods that the paper names.
ITALIAN = {(1, 0.9): 188, (1, 0.1): 9, (0, 0.9): 34, (0, 0.1): 184}
INTERVALS = {
    "sensitivity": (0.9543, 0.9150, 0.9789),
    "specificity": (0.8440, 0.7889, 0.8895),
    "plr": (6.1188, 4.4864, 8.3452),
    "ppv": (0.8468, 0.8021, 0.8829),
    "yule_q": (0.9825, 0.9628, 0.9918),
}
VALUES = {
    "fnr": 0.0457,
    "fpr": 0.1560,
    "nlr": 0.0541,
    "fdr": 0.1532,
    "npv": 0.9534,
    "for": 0.0466,
    "accuracy": 0.8964,
    "mcr": 0.1036,
    "balanced_accuracy": 0.8992,
    "f1": 0.8974,
    "g_measure": 0.8990,
    "mcc": 0.7993,
    "csi": 0.8139,
    "kappa": 0.7935,
    "yule_y": 0.8281,
    "dor": 113.0458,
    "critical_dor": 1.1326,
    "discriminant_power": 2.6066,
}
SMALL = "speaker,label,score\na,pd,0.9\nb,pd,0.5\nc,healthy,0.3\nd,voice_disorder,0.1\n"


@pytest.fixture
def evaluate(tmp_path):
    def run(table, *options):
        path = tmp_path / "predictions.csv"
        path.write_text(table, encoding="utf-8")
        return CliRunner().invoke(app, ["evaluate", "--predictions", str(path), *options], catch_exceptions=False)

    return run


def test_the_italian_column_is_reproduced(evaluate):
    cases = [case for case, count in ITALIAN.items() for _ in range(count)]
    rows = "".join(f"s{number},{label},{score}\n" for number, (label, score) in enumerate(cases))
    metrics = json.loads(evaluate("speaker,label,score\n" + rows, "--json").stdout)
    for name, expected in INTERVALS.items():
        assert metrics[name] == pytest.approx(dict(zip(("value", "low", "high"), expected, strict=True)), abs=6e-5)
    assert {name: metrics[name]["value"] for name in VALUES} == pytest.approx(VALUES, abs=6e-5)


@pytest.mark.parametrize(
    ("options", "sensitivity"), [((), 1), (("--threshold", "0.6"), 0.5), (("--threshold", "2"), 0)]
)
def test_a_score_at_the_threshold_is_flagged(evaluate, options, sensitivity):
    metrics = json.loads(evaluate(SMALL, "--json", *options).stdout, parse_constant=pytest.fail)
    assert metrics["sensitivity"]["value"] == sensitivity
    assert metrics["plr"]["value"] is None


def test_a_table_from_a_european_spreadsheet_reads_the_same(evaluate):
    saved = "\ufeffResults;;\n;;\n" + SMALL.upper().replace(",", ";").replace(".", ",")
    plain = evaluate(SMALL).stdout
    assert "1.0000 (0.1581 to 1.0000)" in plain
    assert evaluate(saved).stdout == plain


def test_a_speaker_is_one_however_typed(evaluate):
    assert evaluate(SMALL + "p1,pd,0.8\nP-01,pd,0.7\n").stdout == evaluate(SMALL + "p1,pd,0.8\np1,pd,0.7\n").stdout


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("speaker,label,score\na,pd,0.9\nb,pd,0.2\n", (), "holds only patients"),
        ("speaker,label\na,pd\n", (), "no column named score"),
        (SMALL + "e,pd,nan\n", (), 'line 6: score "nan" is not a number'),
        (SMALL + "e,perhaps,1\n", (), 'line 6: label "perhaps"'),
        (SMALL + "A,healthy,1\n", (), 'line 6: speaker "A" has the other label on line 2'),
        (SMALL, ("--threshold", "nan"), "threshold must be a number"),
        (SMALL, ("--model", "default"), "--predictions goes only with"),
    ],
)
def test_bad_predictions_are_refused_with_the_cause(evaluate, table, options, message):
    run = evaluate(table, *options)
    assert (run.exit_code, run.stdout) == (1, "")
    assert message in run.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "--data or with --predictions"),
        (("--data", "a.csv", "--threshold", "1"), "its own calibrated threshold"),
        (("--data", "a.csv", "--prevalence", "5"), "between 0 and 1"),
    ],
)
def test_options_that_make_no_sense_are_refused(options, message):
    run = CliRunner().invoke(app, ["evaluate", *options], catch_exceptions=False)
    assert run.exit_code == 1
    assert message in run.stderr
