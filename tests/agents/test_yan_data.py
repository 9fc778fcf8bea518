"""Yan 2023: the readers, the splits, the classifiers and the devices' local training."""

import gzip
import importlib.util
import math
import struct

import numpy as np
import pytest

import edgelark
from edgelark import InputError
from edgelark.agents.yan import classifiers, datasets, splits
from edgelark.agents.yan.datasets import Images
from edgelark.agents.yan.population import Population, label_entropy
from edgelark.agents.yan.server import Server
from edgelark.agents.yan.settings import TrainingSettings, Traits

LABELS = np.repeat(np.arange(10), 200)


def idx(values):
    values = np.asarray(values, np.uint8)
    return struct.pack(f">HBB{values.ndim}I", 0, 8, values.ndim, *values.shape) + values.tobytes()


@pytest.fixture
def mnist(tmp_path):
    """Image i is black but for the pixel in row 0 and column i % 10, which is its label."""
    labels = np.arange(300) % 10
    pixels = np.zeros((300, 8, 10))
    pixels[np.arange(300), 0, labels] = 255
    for part, pack, suffix in (("train", gzip.compress, ".gz"), ("t10k", bytes, "")):
        (tmp_path / f"{part}-images-idx3-ubyte{suffix}").write_bytes(pack(idx(pixels)))
        (tmp_path / f"{part}-labels-idx1-ubyte{suffix}").write_bytes(pack(idx(labels)))
    return tmp_path


def test_idx_files_are_read_pooled_and_centred(mnist):
    train, test = datasets.load("mnist", mnist, pool=2)
    assert train.pixels.shape == (300, 4, 5, 1)
    assert test.labels[:12].tolist() == [*range(10), 0, 1]
    # The white pixel is a quarter of its square, and a fifth of the images have it there.
    assert test.pixels[3, 0, :, 0] == pytest.approx([-0.05, 0.2, -0.05, -0.05, -0.05])


def test_a_run_learns_from_a_folder(mnist):
    agent = {"model": "fedprox", "dataset": "mnist", "folder": str(mnist), "pool": 1, "rounds": 5}
    calm = {"devices.node.attributes": {"split": "iid"}, "devices.node.count": 10}
    result = edgelark.run(edgelark.load("federated-learning", calm, agent=agent))
    assert result.summary["custom"]["accuracy"] == 1


@pytest.mark.parametrize(
    ("file", "content", "problem"),
    [
        ("t10k-images-idx3-ubyte", None, "is missing"),
        ("t10k-images-idx3-ubyte", b"\x80\x04pickle", "does not start"),
        ("t10k-images-idx3-ubyte", idx(np.zeros((300, 8, 10)))[:-1], "not as long"),
        ("t10k-images-idx3-ubyte", idx(np.zeros((300, 8, 8))), "different sizes"),
        ("t10k-labels-idx1-ubyte", idx([1, 2]), "2 labels for 300"),
        ("t10k-labels-idx1-ubyte", idx([10] * 300), "the label 10"),
        ("train-labels-idx1-ubyte.gz", gzip.compress(idx([1] * 300))[:-9], "is damaged"),
    ],
    ids=["missing", "other format", "short", "other size", "few labels", "bad label", "cut gzip"],
)
def test_a_bad_file_is_named_with_what_is_expected(mnist, file, content, problem):
    datasets.load("mnist", mnist, 1)  # a good reading must not be remembered
    (mnist / file).write_bytes(content) if content else (mnist / file).unlink()
    with pytest.raises(InputError, match=f"{file}.*{problem}.*train-images-idx3-ubyte.*lecun"):
        datasets.load("mnist", mnist, 1)


def test_cifar_records_are_a_label_and_three_planes(tmp_path):
    with pytest.raises(InputError, match=r"data_batch_1\.bin is missing.*binary version"):
        datasets.load("cifar-10", tmp_path, 1)
    for number in range(1, 6):
        (tmp_path / f"data_batch_{number}.bin").write_bytes(bytes([number]) + bytes(3072))
    record = bytearray([7]) + bytes(3072)
    record[1 + 1024 + 2 * 32 + 5] = 255  # green, row 2, column 5
    (tmp_path / "test_batch.bin").write_bytes(record)
    train, test = datasets.load("cifar-10", tmp_path, 1)
    assert (train.labels.tolist(), test.labels.tolist()) == ([1, 2, 3, 4, 5], [7])
    assert np.argwhere(test.pixels).tolist() == [[0, 2, 5, 1]]
    (tmp_path / "test_batch.bin").write_bytes(record[:-1])
    with pytest.raises(InputError, match="records of 3073 bytes"):
        datasets.load("cifar-10", tmp_path, 1)


def test_digits_say_how_to_get_scikit_learn(monkeypatch):
    assert datasets.load("digits", None, 1).train.pixels.shape == (1797, 8, 8, 1)
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="pip install scikit-learn"):
        datasets.load("digits", None, 2)


def test_shards_hold_two_labels_at_most():
    hands = splits.shards(LABELS, 100, np.random.default_rng(1))
    assert sorted(hands.ravel()) == list(range(2000))
    assert max(len(set(LABELS[hand])) for hand in hands) == 2


@pytest.mark.parametrize("concentration", [0.1, 1, 100])
def test_dirichlet_hands_are_as_pure_as_theory_says(concentration):
    hands = splits.dirichlet(LABELS, 100, np.random.default_rng(1), concentration)
    assert sorted(hands.ravel()) == list(range(2000))
    # Two images of a hand share a label with chance (a + 1) / (10 a + 1). The later hands are
    # left out, since labels run short for them. The standard error is at most 0.03.
    early = LABELS[hands[:50]]
    alike = ((early[:, :, None] == early[:, None]).sum() - early.size) / (early.size * 19)
    assert alike == pytest.approx((concentration + 1) / (10 * concentration + 1), rel=0.15)


def test_label_entropy():
    assert label_entropy(LABELS) == pytest.approx(1)
    assert label_entropy(np.array([3, 3, 8, 8])) == pytest.approx(math.log10(2))


@pytest.mark.parametrize("name", ["softmax", "cnn"])
def test_gradients_match_finite_differences_for_each_device(name):
    rng = np.random.default_rng(2)
    classifier = classifiers.CLASSIFIERS[name]((7, 8, 3))
    batch = Images(rng.normal(size=(2, 5, 7, 8, 3)), rng.integers(10, size=(2, 5)))
    weights = rng.normal(0, 0.1, (2, classifier.size))
    gradients = classifier.gradient(weights, batch)
    for device in range(2):
        for part in np.array_split(np.arange(classifier.size), 5):
            step = np.zeros(classifier.size)
            step[part] = 1e-5 * np.sign(gradients[device, part])
            up, down = (
                classifiers.loss(classifier, weights[device] + move, batch.pick(device))
                for move in (step, -step)
            )
            assert gradients[device] @ step == pytest.approx((up - down) / 2, rel=0.01)


def population(job=None, **attributes):
    return Population(job or TrainingSettings(), [Traits(attributes)] * 100, seed=1)


def update(history, steps=3, job=None, **attributes):
    return population(job, **attributes).updates(np.array([4]), np.array([steps]), history)[0]


def test_no_image_is_both_trained_and_judged_on():
    people = population()
    parts = (people.pixels[people.rows.ravel()], people.validation.pixels, people.test.pixels)
    assert [len(part) for part in parts] == [1200, 200, 397]
    assert len(np.unique(np.concatenate(parts), axis=0)) == 1797


def test_each_fault_does_what_it_says():
    old, new = np.zeros(650, np.float32), np.linspace(-1, 1, 650, dtype=np.float32)
    honest = update([old])
    assert update([old], fault="sign-flipped") == pytest.approx(-honest)
    assert np.std(update([old], fault="noisy") - honest) == pytest.approx(0.5, rel=0.1)
    mirrored = honest.reshape(-1, 10)[:, ::-1].ravel()
    assert update([old], fault="label-flipped") == pytest.approx(mirrored, abs=1e-6)
    assert update([new, old, *[new] * 10], fault="stale") == pytest.approx(honest - new, abs=1e-6)
    assert np.sum(population(fault="noisy", faulty_share=0.3).faults == "noisy") == 30


def test_the_proximal_term_pulls_the_second_step_back():
    start = [np.zeros(650, np.float32)]
    pull = update(start, 2, TrainingSettings(mu=1)) - update(start, 2, TrainingSettings(mu=0))
    assert pull == pytest.approx(-0.3 * update(start, 1), abs=1e-6)  # -rate mu (w1 - w0)


def test_a_device_stops_at_its_own_steps():
    both = population().updates(np.array([4, 5]), np.array([1, 9]), [np.zeros(650, np.float32)])
    assert both[0] == pytest.approx(update([np.zeros(650, np.float32)], 1), abs=1e-6)


def test_quality_is_completeness_times_accuracy_times_entropy():
    people = population(completeness=0.5, label_accuracy=0.8)
    assert set(people.samples) == {6}
    assert people.quality[0] == pytest.approx(0.4 * label_entropy(people.labels[0, :6]))
    assert np.mean(people.labels == population().labels) == pytest.approx(0.8, abs=0.04)


@pytest.mark.parametrize("filtered", [False, True])
def test_the_server_weights_updates_by_samples(filtered):
    traits = [Traits({}), Traits({"completeness": 0.5, "fault": "sign-flipped"})]
    people, twin = (Population(TrainingSettings(filter=filtered), traits, seed=1) for _ in range(2))
    server, devices, steps = Server(people, None), np.arange(2), np.array([9, 9])
    good, bad = twin.updates(devices, steps, server.history)
    server.aggregate(devices, steps)
    assert server.history[-1] == pytest.approx(good if filtered else (2 * good + bad) / 3, abs=1e-6)
    assert np.sign(server.credibility.values).tolist() == [1, -1]
