"""The models that devices train. Each call serves many devices: the first axis is the device."""

from __future__ import annotations

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edgelark.agents.learning.network import Array, softmax
from edgelark.agents.yan.datasets import CLASSES, Images, pooled

_ONE_HOT = np.eye(CLASSES, dtype=np.float32)
_AT_ONCE = 500  # images, to bound the memory


def _layer(weights: Array, inputs: Array) -> Array:
    """A layer's weights are a matrix, row by row, whose last row is the bias."""
    matrix = weights.reshape(len(weights), inputs.shape[-1] + 1, -1)
    outputs: Array = inputs @ matrix[:, :-1] + matrix[:, -1:]
    return outputs


def _layer_gradient(inputs: Array, slopes: Array) -> Array:
    rows = [inputs.swapaxes(1, 2) @ slopes, slopes.sum(1, keepdims=True)]
    return np.concatenate(rows, 1).reshape(len(inputs), -1)


def _loss_slopes(logits: Array, labels: Array) -> Array:
    slopes: Array = (softmax(logits) - _ONE_HOT[labels]) / labels.shape[1]
    return slopes


def _flat(pixels: Array) -> Array:
    return pixels.reshape(*pixels.shape[:2], -1)


class Softmax:
    """Softmax regression on the pixels."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.size = (math.prod(shape) + 1) * CLASSES
        # For one image: a multiplication and an addition a weight, forward and for the gradient.
        self.flops = 4 * self.size

    def initial(self, rng: np.random.Generator) -> Array:
        return np.zeros(self.size, np.float32)

    def logits(self, weights: Array, pixels: Array) -> Array:
        return _layer(weights, _flat(pixels))

    def gradient(self, weights: Array, batch: Images) -> Array:
        """Return the gradient of the mean cross-entropy."""
        slopes = _loss_slopes(self.logits(weights, batch.pixels), batch.labels)
        return _layer_gradient(_flat(batch.pixels), slopes)


class Cnn:
    """Eight 3 x 3 filters, ReLU, 2 x 2 mean pooling, and softmax regression on the result."""

    filters = 8

    def __init__(self, shape: tuple[int, ...]) -> None:
        # An odd row or column would have no partner in the pooling.
        self.rows, self.columns = ((length - 2) // 2 * 2 for length in shape[:2])
        self.patch = 9 * shape[2]
        self.cut = (self.patch + 1) * self.filters
        self.hidden = self.rows * self.columns // 4 * self.filters
        self.size = self.cut + (self.hidden + 1) * CLASSES
        self.flops = 4 * self.cut * self.rows * self.columns + 6 * (self.size - self.cut)

    def initial(self, rng: np.random.Generator) -> Array:
        fan_in = np.where(np.arange(self.size) < self.cut, self.patch, self.hidden)
        return (rng.normal(size=self.size) / np.sqrt(fan_in)).astype(np.float32)

    def _forward(self, weights: Array, pixels: Array) -> tuple[Array, Array, Array]:
        windows = sliding_window_view(pixels, (3, 3), axis=(2, 3))
        patches = windows[:, :, : self.rows, : self.columns].reshape(len(pixels), -1, self.patch)
        maps = np.maximum(_layer(weights[:, : self.cut], patches), 0)
        grid = maps.reshape(*pixels.shape[:2], self.rows, self.columns, self.filters)
        return patches, maps, _flat(pooled(grid, 2))

    def logits(self, weights: Array, pixels: Array) -> Array:
        return _layer(weights[:, self.cut :], self._forward(weights, pixels)[-1])

    def gradient(self, weights: Array, batch: Images) -> Array:
        patches, maps, hidden = self._forward(weights, batch.pixels)
        dense = weights[:, self.cut :]
        slopes = _loss_slopes(_layer(dense, hidden), batch.labels)
        back = slopes @ dense.reshape(len(dense), -1, CLASSES)[:, :-1].swapaxes(1, 2)
        back = back.reshape(len(dense), -1, self.columns // 2, self.filters) / 4
        back = back.repeat(2, axis=1).repeat(2, axis=2).reshape(maps.shape) * (maps > 0)
        return np.hstack([_layer_gradient(patches, back), _layer_gradient(hidden, slopes)])


Classifier = Softmax | Cnn
CLASSIFIERS: dict[str, type[Classifier]] = {"softmax": Softmax, "cnn": Cnn}


def _all_logits(classifier: Classifier, weights: Array, images: Images) -> Array:
    starts = range(0, len(images.labels), _AT_ONCE)
    pieces = (images.pixels[None, at : at + _AT_ONCE] for at in starts)
    return np.concatenate([classifier.logits(weights[None], piece)[0] for piece in pieces])


def accuracy(classifier: Classifier, weights: Array, images: Images) -> float:
    return float(np.mean(_all_logits(classifier, weights, images).argmax(1) == images.labels))


def loss(classifier: Classifier, weights: Array, images: Images) -> float:
    shares = softmax(_all_logits(classifier, weights, images))
    return float(-np.log(shares[np.arange(len(shares)), images.labels].clip(1e-30)).mean())
