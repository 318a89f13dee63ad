"""Trains the bundled `ast` head, and writes it with its card.

    python -m benchmarks.bundled_ast --work FOLDER

It is the comparison's `ast` row with more data. The full report would pass every recording through the trunk
several more times, so the card is a short one.
"""

from pathlib import Path

from benchmarks.architectures import (
    HEADINGS,
    SYSTEMS,
    confound_rows,
    parser_with_folders,
    read_recordings,
    system_row,
    table_line,
)
from voxscreen.pipelines.evaluation.credits import credits_table
from voxscreen.pipelines.evaluation.documents import CARD_FILE
from voxscreen.pipelines.evaluation.trial import screen_examples
from voxscreen.pipelines.screening.manifest import Manifest
from voxscreen.pipelines.training.run import train

# LibriSpeech adds controls from many rooms.
CORPORA = ("uams", "ipvs", "librispeech")
FOLDER = Path(__file__).parents[1] / "models" / "bundled" / "ast"
CARD = """\
# Model card: ast

Screens a caller's voice for signs of Parkinson's disease. A research aid: not a diagnosis, not a medical device.
It is here so that the AST can be served without training. For screening, prefer `default`, whose card has the
intended use and the exclusions that hold for both. `python -m benchmarks.bundled_ast` wrote this card.

**The backbone is an ImageNet transformer, not the AudioSet AST of the paper.** It was reshaped to read spectrograms
and left frozen, and has never been trained on sound. Only the head in this folder was trained. The backbone, 346 MB,
is fetched from the Hugging Face hub on first use, and any other file is refused.

| | |
|---|---|
| Model id | {manifest.model_id} |
| Backbone | `{backbone.source}` |
| Its revision | `{backbone.revision}` |
| Its SHA-256 | `{backbone.sha256}` |
| Threshold | {threshold:.2f} standard deviations, for {rate:.0%} false alerts on {callers} control speakers |
| Recipe and seed | in `manifest.json` |

## Results

AUCs of calls, out of fold, with 95% intervals by speaker. The head itself was then trained on everyone.

{results}

In UAMS, patients are about 20 years older than controls. In IPVS, they were recorded in other rooms, and every patient
whose speech was trained on is Italian. Where a confound alone does as well as the model, these data cannot show that
it hears Parkinson's. It was not tested on other sites' patients, on other voice disorders, or by codec and noise.

## Data, credit and licences

{about_data}

{data}
"""


def markdown(headings: list[str], rows: list[list[str]]) -> str:
    return "\n".join(table_line(row, len(headings)) for row in [headings, ["---"] * len(headings), *rows])


def main() -> None:
    arguments = parser_with_folders(__doc__).parse_args()
    recordings = read_recordings(arguments.corpora, CORPORA)
    held_out = train(SYSTEMS["ast"].read("phone_line.copies=2"), recordings, FOLDER, arguments.work)
    manifest, cases = Manifest.read(FOLDER), screen_examples(held_out.judges)
    data = credits_table(cases)
    card = CARD.format(
        manifest=manifest,
        backbone=manifest.network.backbone,
        threshold=manifest.calibration.thresholds["running"],
        rate=manifest.calibration.alert_rate,
        callers=manifest.calibration.callers,
        results=markdown(list(HEADINGS[:-1]), [system_row("ast", cases)[:-1], *confound_rows(cases)]),
        about_data=data.about,
        data=markdown(data.headings, [list(map(str, row.values())) for row in data.rows]),
    )
    (FOLDER / CARD_FILE).write_text(card, encoding="utf-8")


if __name__ == "__main__":
    main()
