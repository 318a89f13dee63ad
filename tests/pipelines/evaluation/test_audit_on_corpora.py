import pytest

from voxscreen.pipelines.corpora.manifests import read_corpora
from voxscreen.pipelines.evaluation.audit import audit
from voxscreen.pipelines.evaluation.confounds import UNBEATEN
from voxscreen.pipelines.evaluation.shuffling import retrain_shuffled
from voxscreen.pipelines.evaluation.studies import study_out_of_fold
from voxscreen.pipelines.evaluation.trial import screen_examples
from voxscreen.pipelines.training.cross_validation import CrossValidation
from voxscreen.pipelines.training.examples import prepare_examples
from voxscreen.pipelines.training.recipe import read_recipe
from voxscreen.pipelines.training.trainer import Trainer


@pytest.fixture(scope="module")
def held_out(corpora, tmp_path_factory):
    recordings = read_corpora([corpora / "uams", corpora / "ipvs"])
    chosen = [each for each in recordings if each.corpus == "uams" or each.task == "speech"]
    small = ["network.options.width=8", "folds=2", "phone_line.copies=0", "sampling.most_windows=3"]
    # Without the spread of pitch, which would tell the classes apart whatever the network had learned.
    recipe = read_recipe("default", [*small, "stages.0.epochs=14", "stages.0.batch_size=16", "streams=none"])
    return CrossValidation(Trainer(recipe, tmp_path_factory.mktemp("work"), "cpu"), prepare_examples(chosen, recipe))


@pytest.fixture(scope="module")
def audited(held_out):
    fold = held_out.folds[0]
    study = study_out_of_fold(held_out, fold.trained, fold.manifest, retrain=False)
    return audit(study, study.cases)


@pytest.mark.parametrize(("group", "confound"), [("ipvs (speech)", "silence"), ("uams (vowel)", "age and sex")])
def test_the_audit_finds_the_known_confounds(audited, group, confound):
    tables, findings = audited
    (row,) = (row for row in tables["confounds"].rows if (row["group"], row["confound"]) == (group, confound))
    assert row["confound_auc"].value > 0.85
    assert row["verdict"] == UNBEATEN
    (finding,) = (each for each in findings if group in each.text and f"by {confound} alone" in each.text)
    assert finding.is_worrying
    assert "does no better" in finding.text


def test_shuffled_labels_give_chance_where_true_ones_do_not(held_out):
    assert screen_examples(held_out.judges).subsets["ipvs (speech)"].auc.low > 0.6
    shuffle = retrain_shuffled(held_out)
    assert shuffle.auc.low < 0.5 < shuffle.auc.high
    assert not shuffle.finding.is_worrying
