import torch
from safetensors.torch import load_file

from voxscreen.models.architectures import build_network
from voxscreen.models.folders import WEIGHTS_FILE, file_sha256, find_checkpoint
from voxscreen.pipelines.screening.manifest import Manifest


def test_bundled_ast_is_a_head_pinned_to_the_backbone_that_its_card_names():
    folder = find_checkpoint("ast")
    manifest, card = Manifest.read(folder), (folder / "card.md").read_text(encoding="utf-8")
    backbone = manifest.network.backbone
    assert all(fact in card for fact in (manifest.model_id, backbone.source, backbone.revision, backbone.sha256))
    assert file_sha256(folder / WEIGHTS_FILE) == manifest.weights_sha256
    with torch.device("meta"):
        heads = build_network(manifest.network).heads.state_dict(prefix="heads.")
    stored = load_file(folder / WEIGHTS_FILE)
    assert {name: each.shape for name, each in stored.items()} == {name: each.shape for name, each in heads.items()}
