import os
from dataclasses import replace

import huggingface_hub
import pytest
import timm
import torch
import transformers
from huggingface_hub.errors import EntryNotFoundError
from safetensors.torch import load_file, save_file

from tests.support.checkpoints import SMALL_OPTIONS, small_recipe
from voxscreen.models.architectures import build_network
from voxscreen.models.backbones import fetch_backbone
from voxscreen.models.checkpoint import load_weights, save_weights
from voxscreen.models.errors import InputError
from voxscreen.models.spec import Backbone, NetworkSpec
from voxscreen.pipelines.training.trainer import Trainer

SIZE = {"hidden_size": 32, "intermediate_size": 128, "num_hidden_layers": 1, "num_attention_heads": 2}
COMMIT = "c0ffee" * 6 + "c0de"


def published(model, folder):
    """Saved as the hub has it, with no weight left at its initial zero or one."""
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(0.05 * torch.randn_like(parameter))
    model.eval().save_pretrained(folder)
    return model


def started_from(folder, architecture, **options):
    network = build_network(NetworkSpec(architecture=architecture, options=SMALL_OPTIONS[architecture] | options))
    network.load_backbone(fetch_backbone(Backbone(source=str(folder)), allow_pickle=True).weights)
    return network.eval().requires_grad_(requires_grad=False)


def small_vit(folder):
    return published(transformers.ViTForImageClassification(transformers.ViTConfig(image_size=32, **SIZE)), folder)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The folder that stands for every repository on the hub."""
    snapshot = tmp_path / "snapshots" / COMMIT
    snapshot.mkdir(parents=True)

    def download(name, file, revision):
        if revision not in {None, COMMIT}:
            raise OSError(f"{name} has no revision {revision}")
        if not (snapshot / file).exists():
            raise EntryNotFoundError(f"{name} has no {file}")
        return snapshot / file

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return snapshot


def test_ast_at_true_length_is_the_stock_model_with_its_table_cut(tmp_path):
    stock = published(transformers.ASTForAudioClassification(transformers.ASTConfig(**SIZE)), tmp_path)
    assert any(
        "encoder.layer.0.attention.attention.query" in name for name in load_file(tmp_path / "model.safetensors")
    )
    stock = stock.audio_spectrogram_transformer
    table, picture = stock.embeddings.position_embeddings, torch.randn(2, 128, 201)
    cut = table[:, 2:].view(1, 12, 101, 32)[:, :, :19].flatten(1, 2)
    stock.embeddings.position_embeddings = torch.nn.Parameter(torch.cat([table[:, :2], cut], dim=1))
    ours = started_from(tmp_path, "ast", frames=1001).trunk(picture)
    torch.testing.assert_close(ours, stock(picture.mT).pooler_output)


def test_ast_from_vit_sees_a_patch_as_vit_sees_it_in_grey(tmp_path):
    stock, patch = small_vit(tmp_path).vit.embeddings, torch.randn(1, 1, 16, 16)
    ours = started_from(tmp_path, "ast").trunk.embeddings
    grey = stock.patch_embeddings.projection(patch.expand(-1, 3, -1, -1))
    torch.testing.assert_close(ours.patch_embeddings.projection(patch), grey)
    # The class token and the corners keep their positions.
    torch.testing.assert_close(ours.position_embeddings[0, [0, 1, 2, -1]], stock.position_embeddings[0, [0, 0, 1, -1]])


def test_vit_is_the_stock_model(tmp_path):
    stock, picture = small_vit(tmp_path).vit, torch.randn(2, 3, 32, 32)
    torch.testing.assert_close(started_from(tmp_path, "vit").trunk(picture), stock(picture).last_hidden_state[:, 0])


def test_wav2vec2_encoder_loads_from_a_pickled_file(tmp_path):
    config = transformers.Wav2Vec2Config(conv_dim=(16,) * 7, **SIZE)
    stock, waveform = transformers.Wav2Vec2ForPreTraining(config).eval(), torch.randn(2, 4000)
    torch.save(stock.state_dict(), tmp_path / "pytorch_model.bin")
    ours = started_from(tmp_path, "wav2vec2-gru").trunk(waveform)
    torch.testing.assert_close(ours, stock.wav2vec2.feature_extractor(waveform).mT)


@pytest.mark.parametrize("architecture", ["resnet50", "densenet161"])
def test_image_trunks_have_the_layout_of_timms_published_ones(architecture):
    with torch.device("meta"):
        theirs = timm.create_model(architecture, num_classes=0).state_dict()
        ours = build_network(NetworkSpec(architecture=architecture)).trunk.state_dict()
    assert {name: each.shape for name, each in ours.items()} == {name: each.shape for name, each in theirs.items()}


@pytest.mark.parametrize(("architecture", "options"), [("ast", {"width": 64}), ("resnet50", {}), ("vit", {"depth": 2})])
def test_weights_of_another_network_are_refused(architecture, options, tmp_path):
    small_vit(tmp_path)
    with pytest.raises(InputError, match="do not fit"):
        started_from(tmp_path, architecture, **options)


def save_frozen(source, folder):
    trainer = Trainer(small_recipe("vit", "frozen", f"network.backbone.source={source}"), folder, "cpu")
    network = trainer._untrained  # noqa: SLF001
    return network, trainer.recipe.network, save_weights(network, folder, with_trunk=False)


def holds_trunk(folder):
    return any(name.startswith("trunk.") for name in load_file(folder / "weights.safetensors"))


def test_head_alone_is_saved_and_pinned_to_its_backbone(hub, tmp_path):
    small_vit(hub)
    network, spec, sha256 = save_frozen("someone/vit", tmp_path)
    assert spec.backbone.revision == COMMIT
    assert not holds_trunk(tmp_path)
    torch.testing.assert_close(load_weights(spec, tmp_path, sha256).trunk.state_dict(), network.trunk.state_dict())
    small_vit(hub)
    with pytest.raises(InputError, match="not the ones that this model is pinned to"):
        load_weights(spec, tmp_path, sha256)


@pytest.mark.parametrize("origin", ["folder", "pickle"])
def test_checkpoint_carries_a_trunk_that_a_server_could_not_fetch(origin, hub, tmp_path):
    stock = small_vit(hub)
    if origin == "pickle":
        (hub / "model.safetensors").unlink()
        torch.save(stock.state_dict(), hub / "pytorch_model.bin")
    network, spec, sha256 = save_frozen(hub if origin == "folder" else "someone/vit", tmp_path)
    hub.rename(tmp_path / "gone")
    loaded = load_weights(spec, tmp_path, sha256)
    torch.testing.assert_close(loaded.trunk.state_dict(), network.trunk.state_dict(), atol=1e-3, rtol=1e-3)


def test_serving_never_unpickles(hub):
    torch.save({"weight": torch.zeros(1)}, hub / "pytorch_model.bin")
    for source in ("someone/model", str(hub)):
        with pytest.raises(InputError, match=r"model\.safetensors"):
            fetch_backbone(Backbone(source=source))


class MakesAFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_pickle_that_holds_code_is_refused_unrun(tmp_path):
    torch.save({"weight": MakesAFolder(tmp_path / "ran")}, tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match="something other than tensors"):
        fetch_backbone(Backbone(source=str(tmp_path)), allow_pickle=True)
    assert not (tmp_path / "ran").exists()


@pytest.mark.usefixtures("hub")
def test_failed_download_stops_the_trainer(tmp_path):
    recipe = small_recipe("ast", "network.backbone={source='someone/ast', revision='v2'}")
    with pytest.raises(InputError, match=r"Could not get the pretrained weights 'someone/ast'.*no revision v2"):
        Trainer(recipe, tmp_path, "cpu")


def test_truncated_file_is_named(tmp_path):
    path = tmp_path / "model.safetensors"
    save_file({"weight": torch.zeros(100)}, path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match=r"model\.safetensors is damaged"):
        fetch_backbone(Backbone(source=str(tmp_path)))


def test_loaded_front_end_is_exactly_the_trained_one(tmp_path):
    spec, waveform = NetworkSpec(architecture="vit", options=SMALL_OPTIONS["vit"]), torch.randn(1, 8000)
    network = build_network(spec)
    loaded = load_weights(spec, tmp_path, save_weights(network, tmp_path))
    assert torch.equal(loaded.frontend(waveform), network.frontend(waveform))


def test_weights_that_are_not_the_manifests_are_refused(tmp_path):
    spec = NetworkSpec(architecture="fbdnn")
    sha256 = save_weights(build_network(spec), tmp_path)
    with pytest.raises(InputError, match="is not the file"):
        load_weights(spec, tmp_path, "0" * 64)
    with pytest.raises(InputError, match="does not fit the fbdnn"):
        load_weights(replace(spec, options={"hidden": [4]}), tmp_path, sha256)
