"""Cross-validates every architecture at full size on the same speakers and folds, and prints one Markdown table.

    python -m benchmarks.architectures --work FOLDER [ROW...]

The corpora are found through VOXSCREEN_CORPORA. With the same work folder, finished work is not done again.
"""

import argparse
import os
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from voxscreen.pipelines.corpora.manifests import read_corpora
from voxscreen.pipelines.evaluation.cases import Cases
from voxscreen.pipelines.evaluation.confounds import CONFOUNDS, against_confound
from voxscreen.pipelines.evaluation.table import cell_text
from voxscreen.pipelines.evaluation.trial import screen_examples
from voxscreen.pipelines.training.cross_validation import CrossValidation
from voxscreen.pipelines.training.examples import prepare_examples
from voxscreen.pipelines.training.recipe import Recipe, read_recipe
from voxscreen.pipelines.training.trainer import Trainer

CORPORA = ("uams", "ipvs", "librispeech")
# Every row trains on the very same windows. Pooling IPVS's vowels with UAMS's harms both, so they are only scored.
SAME_DATA = (
    "phone_line={copies=2}",
    "sampling={most_windows=3, leave_out=[{corpus='ipvs', kind='vowel'}]}",
)
SUBSETS = ("uams, vowel", "ipvs, speech", "ipvs, vowel")
HEADINGS = (
    "System",
    "UAMS vowels",
    "IPVS speech",
    "IPVS vowels, not trained on",
    "UAMS, age-matched",
    "Sensitivity",
    "False alerts",
    "Its paper",
)
FBDNN_VARIANTS = {
    "no-autoencoder": "accuracy 0.895",
    "no-band-pass": "accuracy 0.873",
    "no-regularisation": "accuracy 0.857",
    **dict.fromkeys(("pca", "svm", "knn", "tree", "forest", "boosting"), ""),
}


class System(NamedTuple):
    recipe: str
    overrides: tuple[str, ...]
    paper: str

    def read(self) -> Recipe:
        return read_recipe(self.recipe, [*self.overrides, *SAME_DATA])


SYSTEMS = {
    "ulossian": System("ulossian", ("stages.0.epochs=6", "stages.0.restart_epochs=6"), "AUC 0.94 (IPVS)"),
    "ast": System("ast", ("from-vit", "frozen"), "AUC 0.96 (mPower)"),
    "wav2vec2-gru": System(
        "wav2vec2-gru",
        ("network.backbone.source=facebook/wav2vec2-base-960h", "stages.0.epochs=6"),
        "AUC 0.99 (Polish)",
    ),
    "fbdnn": System("fbdnn", (), "accuracy 0.962 (IPVS)"),
    "resnet50": System("resnet50", ("frozen",), "AUC 0.92 (mPower)"),
    "densenet161": System("densenet161", ("frozen", "network.backbone=none"), "AUC 0.93 (mPower)"),
    "vit": System("vit", ("frozen",), "AUC 0.91 (mPower)"),
    **{f"fbdnn+{preset}": System("fbdnn", (preset,), paper) for preset, paper in FBDNN_VARIANTS.items()},
}


def system_row(name: str, cases: Cases) -> list[str]:
    subsets, headline = [cases.subsets[subset] for subset in SUBSETS], cases.headline(SYSTEMS[name].read().sampling)
    aucs = [figure.text() for figure in (*(each.auc for each in subsets), subsets[0].age_matched_auc)]
    return [
        f"`{name}`",
        *aucs,
        headline.sensitivity.value_text(),
        headline.false_alerts.value_text(),
        SYSTEMS[name].paper,
    ]


def confound_rows(cases: Cases) -> Iterator[list[str]]:
    for name, features in CONFOUNDS.items():
        alone = [against_confound(cases.subsets[subset], features)["confound_auc"] for subset in SUBSETS]
        yield [f"{name.capitalize()} alone", *map(cell_text, alone)]


def print_row(cells: Sequence[str]) -> None:
    print("| " + " | ".join([*cells, *[""] * (len(HEADINGS) - len(cells))]) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", default=list(SYSTEMS), help=", ".join(SYSTEMS))
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--corpora", type=Path, default=os.environ.get("VOXSCREEN_CORPORA"))
    arguments = parser.parse_args()
    if not arguments.corpora:
        parser.error("set VOXSCREEN_CORPORA or --corpora")
    if unknown := set(arguments.rows) - set(SYSTEMS):
        parser.error(f"there is no row {', '.join(sorted(unknown))}")

    recordings = read_corpora([arguments.corpora / corpus / "manifest.csv" for corpus in CORPORA])
    examples = prepare_examples(recordings, SYSTEMS["ast"].read())
    print_row(HEADINGS)
    print_row(["---"] * len(HEADINGS))
    for name in arguments.rows:
        started = time.process_time()
        cases = screen_examples(CrossValidation(Trainer(SYSTEMS[name].read(), arguments.work), examples).judges)
        print_row(system_row(name, cases))
        print(f"{name} took {time.process_time() - started:.0f} s of CPU", file=sys.stderr)
    for row in confound_rows(cases):
        print_row(row)


if __name__ == "__main__":
    main()
