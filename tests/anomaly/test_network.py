"""The PyTorch side, at tiny sizes."""

from dataclasses import replace

import numpy as np
import pytest

from cabwatch.anomaly.clips import ClipShape, cut_clips
from cabwatch.anomaly.recipes import SIGNAL, BackboneRecipe, Recipe
from cabwatch.errors import CabwatchError
from cabwatch.evaluation.anomaly import cross_validate, false_alarms_after_fit
from cabwatch.evaluation.sleep_loss import VigilanceTest
from cabwatch.observations import unseen

torch = pytest.importorskip("torch")

from cabwatch.anomaly.model import load_model  # noqa: E402
from cabwatch.training.autoencoder.backbone import Backbone, fine_tune  # noqa: E402
from cabwatch.training.autoencoder.learn import to_model, train_autoencoder  # noqa: E402
from cabwatch.training.autoencoder.network import LstmAutoencoder  # noqa: E402
from cabwatch.training.autoencoder.rested import normal_clips, train_signal_model  # noqa: E402

TINY = BackboneRecipe("test_resnet", "random", steps=25, batch=8)


@pytest.mark.parametrize("features, group", [(1, 4), (6, 1)])
def test_onnx_and_pytorch_agree(features, group):
    torch.manual_seed(0)
    network, clips = LstmAutoencoder(features, 8, group), torch.rand(3, 12, features)
    network.start_from(clips[0])
    model = to_model(network, ClipShape(steps=12))
    rebuilt = (model.states(clips.numpy()) @ model.readout).reshape(clips.shape)
    np.testing.assert_allclose(rebuilt, network(clips).detach(), atol=1e-5)


def test_the_decoder_gets_the_context_at_every_step_and_runs_backward():
    network, calls = LstmAutoencoder(2, 8), []
    for lstm in (network.encoder, network.decoder):
        lstm.register_forward_hook(lambda _, inputs, outputs: calls.append((inputs[0], *outputs)))
    states = network.states(torch.rand(3, 5, 2))
    (_, _, (last_hidden, _)), (fed, decoded, _) = calls
    assert len(last_hidden) == 2 and all(torch.equal(step, last_hidden[-1]) for step in fed)
    assert torch.equal(states[:, -1, :-1], decoded[0])


def test_training_is_seeded_and_rebuilds_only_what_it_has_seen():
    shape, times = ClipShape(8, 0.1, 0.1), np.arange(200) / 10
    clips = cut_clips(times, shape.ends(0, times[-1]), shape)
    circling = np.stack([np.sin(3 * times), np.cos(3 * times)], axis=1).astype(np.float32)
    recipe = Recipe(hidden=12, steps=120, batch=16, optimiser="adam", learning_rate=0.02)
    model, again = (train_autoencoder(circling, clips, shape, recipe) for _ in range(2))
    assert model.weight_hash == again.weight_hash
    assert model.errors(circling, clips).max() < model.errors(circling[::-1], clips).min() / 3


def test_fine_tuning_separates_the_labels_and_spares_frozen_stages():
    labels = np.arange(32) % 2
    crops = np.random.default_rng(0).integers(100, 256, (32, 32, 32), np.uint8)
    crops[labels == 1, 8:16] //= 4
    backbone = Backbone(TINY)
    stem, last = backbone.resnet.layer1[0].conv1.weight, backbone.resnet.layer4[0].conv1.weight
    before = stem.clone(), last.clone()
    fine_tune(backbone, crops, labels, replace(TINY, frozen_stages=1))
    assert torch.equal(stem, before[0]) and not torch.equal(last, before[1])

    features = backbone.embed(crops)
    np.testing.assert_allclose(np.linalg.norm(features, axis=1), 1, atol=1e-5)
    along = features @ (features[labels == 1].mean(axis=0) - features[labels == 0].mean(axis=0))
    assert along[labels == 1].min() > along[labels == 0].max()
    exported = replace(load_model(), backbone=backbone.to_onnx(32))
    np.testing.assert_allclose(exported.embed(crops), features, atol=1e-4)


def test_the_default_backbone_is_resnet_34():
    backbone = Backbone(BackboneRecipe(weights="random"))
    assert sum(parameter.numel() for parameter in backbone.parameters()) == 21_284_672
    assert backbone.embed(np.zeros((1, 224, 224), np.uint8)).shape == (1, 512)


@pytest.mark.parametrize("name, weights", [("resnet0", "random"), ("test_resnet", "gone.pt")])
def test_an_unknown_backbone_is_named(name, weights):
    with pytest.raises(CabwatchError, match=r"resnet0|gone\.pt"):
        Backbone(BackboneRecipe(name, weights))


def vigilance_test(person, number, slow):
    """Four minutes with a label at the end of each. The eyes shut for 2 s in 8 through the slow ones."""
    observations = unseen(times := np.arange(2410) / 10)
    asleep = np.array([*slow, False])[(times // 60).astype(int)] & (times % 8 > 6)
    observations["eye_opening"] = np.where(asleep | (times % (3 + person) < 0.2), 0.001, 0.034)
    return VigilanceTest(person, number, observations, np.arange(1, 5) * 60.0, np.array(slow))


def test_only_normal_minutes_are_learned():
    _, clips = normal_clips(vigilance_test(0, 1, [False, True, False, False]))
    starts_s = clips.ends_s - ClipShape().span_s
    assert ((clips.ends_s <= 60) | (starts_s >= 120)).all() and len(starts_s) > 200
    with pytest.raises(CabwatchError, match="too little"):
        train_signal_model([vigilance_test(0, 2, [False] * 4)])


def test_false_alarms_are_counted_on_the_half_that_was_not_fitted():
    observations = unseen(times := np.arange(2600) / 10)
    observations["eye_opening"] = np.where(times % 4 < np.where(times < 130, 0.2, 0.8), 0.001, 0.034)
    tiring = VigilanceTest(1, 1, observations, np.empty(0), np.empty(0, bool))
    assert false_alarms_after_fit([tiring], load_model()).count("| 50.0%") == 2


def test_cross_validation_never_trains_on_the_people_it_scores():
    tests = [vigilance_test(p, n, [False, False, n == 2, n == 2]) for p in range(4) for n in (1, 2)]
    trained_on = []

    def train(tests):
        trained_on.append({test.person for test in tests})
        return train_signal_model(tests, replace(SIGNAL, hidden=4, steps=20))

    assert "| 1.000 (1.000 to 1.000)" in cross_validate(tests, train, folds=2)
    assert trained_on == [{1, 3}, {0, 2}]
