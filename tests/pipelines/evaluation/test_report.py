from copy import deepcopy
from dataclasses import replace

import torch

from tests.support.checkpoints import small_recipe, synthetic_examples
from voxscreen.pipelines.evaluation.report import make_report
from voxscreen.pipelines.evaluation.studies import study_out_of_fold
from voxscreen.pipelines.evaluation.study import Options
from voxscreen.pipelines.training.cross_validation import CrossValidation
from voxscreen.pipelines.training.trainer import Trainer


def test_a_checkpoint_that_scores_above_its_folds_opens_the_report_with_a_warning(tmp_path_factory, tmp_path):
    held_out = CrossValidation(Trainer(small_recipe("ulossian"), tmp_path, "cpu"), synthetic_examples(tmp_path_factory))
    fold = held_out.folds[0]
    drifted = replace(fold.trained, network=deepcopy(fold.trained.network))
    with torch.no_grad():
        list(drifted.network.heads.parameters())[-1].add_(100)
    report = make_report(study_out_of_fold(held_out, drifted, fold.manifest, retrain=False), Options())
    assert report.summary[0].text.startswith("Do not use this checkpoint at its own threshold.")
    assert [row["verdict"] for row in report.tables["goals"].rows if "own training" in row["check"]] == ["missed"]
