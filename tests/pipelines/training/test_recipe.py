import tomllib

import pytest

from voxscreen.models.architectures import ARCHITECTURES, count_parameters
from voxscreen.models.errors import InputError
from voxscreen.pipelines.training.recipe import bundled_recipes, read_recipe


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_every_architecture_has_a_recipe_whose_presets_all_work(architecture):
    presets = tomllib.loads(bundled_recipes()[architecture].read_text())["presets"]
    networks = {repr(each): each for each in (read_recipe(architecture, [preset]).network for preset in presets)}
    assert {network.architecture for network in networks.values()} == {architecture}
    assert all(map(count_parameters, networks.values()))
    assert read_recipe(architecture, ["record-wise"]).validation.by == "recording"


@pytest.mark.parametrize("architecture", ["ast", "vit", "resnet50", "densenet161", "wav2vec2-gru"])
def test_presets_choose_what_is_trained(architecture):
    scratch, frozen, tuned = (read_recipe(architecture, [each]) for each in ("scratch", "frozen", "fine-tuned"))
    assert scratch.network.backbone is None
    assert [stage.train for stage in scratch.stages] == ["all"]
    assert [stage.train for stage in frozen.stages] == ["heads"]
    assert tuned.stages[-1].train == "all"
    assert tuned.network.backbone == frozen.network.backbone is not None


def test_overrides_apply_in_order():
    recipe = read_recipe(
        "fbdnn", ["pca", "svm", "no-regularisation", "seed=3", "name=ours", "phone_line.snr_db=[5, 9]"]
    )
    assert (recipe.network.options["reducer"], recipe.network.options["classifier"]) == ("pca", "svm")
    assert (recipe.seed, recipe.name, recipe.phone_line.snr_db) == (3, "ours", (5, 9))
    assert [stage.weight_decay for stage in recipe.stages] == [0]
    assert read_recipe("ast", ["frozen", "stages.0.epochs=2"]).stages[0].epochs == 2


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("freeze", r"'freeze' is neither of the form key=value nor one of its presets \(fine-tuned, frozen"),
        ("epochs=3", "epochs: unknown key"),
        ("network.backbone.sorce=x", "network.backbone.sorce"),
        ("stages.5.epochs=3", "there is no stages.5.epochs"),
        ("stages.epochs=3", "there is no stages.epochs"),
        ("stages.0.epochs=0", "stages.0.epochs: .* greater than 0"),
        ("stages.0.optimizer=lion", "'adamw', 'adam' or 'sgd'"),
        ("stages.1.train=autoencoder", "last stage must train on labels"),
        ("phone_line.echo=30", "phone_line.echo"),
        ("network.kinds=['vowel']", "network.kinds lacks speech"),
    ],
)
def test_wrong_override_is_named(override, message):
    with pytest.raises(InputError, match=message):
        read_recipe("ast", [override])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[network", "Expected"),
        (b"\xff\xfe", "decode"),
        (b"", "network: Field required"),
        (b"presets=1", "dictionary"),
    ],
)
def test_broken_file_is_named(content, message, tmp_path):
    (tmp_path / "mine.toml").write_bytes(content)
    with pytest.raises(InputError, match=rf"mine\.toml: .*{message}"):
        read_recipe(str(tmp_path / "mine.toml"))


def test_unknown_recipe_lists_the_known():
    with pytest.raises(InputError, match="one of ast, "):
        read_recipe("whisper")
