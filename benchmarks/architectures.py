"""Cross-validates every architecture at full size on the same speakers and folds, and prints one Markdown table.

    python -m benchmarks.architectures --work FOLDER [ROW...]

The corpora are found through VOXSCREEN_CORPORA. With the same work folder, finished work is not done again.
"""

import argparse
import os
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from voxscreen.pipelines.audio.settings import Kind
from voxscreen.pipelines.corpora.manifests import read_corpora
from voxscreen.pipelines.corpora.recording import Recording
from voxscreen.pipelines.evaluation.cases import Cases
from voxscreen.pipelines.evaluation.confounds import CONFOUNDS, against_confound
from voxscreen.pipelines.evaluation.table import cell_text
from voxscreen.pipelines.evaluation.trial import screen_examples
from voxscreen.pipelines.training.cross_validation import CrossValidation
from voxscreen.pipelines.training.examples import Example, prepare_examples
from voxscreen.pipelines.training.recipe import Recipe, read_recipe
from voxscreen.pipelines.training.trainer import Trainer

CORPORA = ("uams", "ipvs")
# Every row trains on the very same windows. Pooling IPVS's vowels with UAMS's harms both, so they are only scored.
SAME_DATA = (
    "phone_line={copies=1}",
    "sampling={most_windows=3, leave_out=[{corpus='ipvs', kind='vowel'}]}",
)
# A passage that takes minutes would be most of the cost, and its length alone would raise its peak score.
MOST_SCORED = {Kind.VOWEL: 2, Kind.SPEECH: 6}
SUBSETS = (("uams", "vowel"), ("ipvs", "speech"), ("ipvs", "vowel"))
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

    def read(self, *overrides: str) -> Recipe:
        return read_recipe(self.recipe, [*self.overrides, *SAME_DATA, *overrides])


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


def cut_short(example: Example) -> Example:
    beyond = {
        window
        for kind, most in MOST_SCORED.items()
        for window in [each for each in example.windows if each.kind is kind][most:]
    }
    return replace(example, call=[cut for cut in example.call if cut not in beyond])


def columns_of(cases: Cases) -> list[Cases]:
    return [Cases(case for case in cases if (case.recording.corpus, case.task) == subset) for subset in SUBSETS]


def system_row(name: str, cases: Cases) -> list[str]:
    subsets, headline = columns_of(cases), cases.headline(SYSTEMS[name].read().sampling)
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
        alone = [against_confound(subset, features)["confound_auc"] for subset in columns_of(cases)]
        yield [f"{name.capitalize()} alone", *map(cell_text, alone)]


def table_line(cells: Sequence[str], columns: int) -> str:
    return "| " + " | ".join([*cells, *[""] * (columns - len(cells))]) + " |"


def print_row(cells: Sequence[str]) -> None:
    print(table_line(cells, len(HEADINGS)), flush=True)


def parser_with_folders(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    corpora = os.environ.get("VOXSCREEN_CORPORA")
    parser.add_argument("--corpora", type=Path, default=corpora, required=not corpora)
    parser.add_argument("--work", type=Path, required=True)
    return parser


def read_recordings(folder: Path, corpora: Sequence[str]) -> list[Recording]:
    return read_corpora([folder / corpus / "manifest.csv" for corpus in corpora])


def main() -> None:
    parser = parser_with_folders(__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", default=list(SYSTEMS), help=", ".join(SYSTEMS))
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(SYSTEMS):
        parser.error(f"there is no row {', '.join(sorted(unknown))}")

    recordings = read_recordings(arguments.corpora, CORPORA)
    examples = list(map(cut_short, prepare_examples(recordings, SYSTEMS["ast"].read())))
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
