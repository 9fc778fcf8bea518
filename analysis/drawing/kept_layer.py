"""Artists that are slow to draw and seldom change, kept as pixels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import RendererAgg


class KeptLayer(Artist):
    """Draws its artists anew only after `forget`, and otherwise pastes what they drew."""

    def __init__(self, artists: Sequence[Artist], zorder: float) -> None:
        """It takes those of the artists that have this `zorder`."""
        super().__init__()
        self._artists = [each for each in artists if each.get_zorder() == zorder]
        self._kept: tuple[Any, Any, Any] | None = None  # the pixels' places, colours and opacity
        self.set_zorder(zorder)

    def forget(self) -> None:
        self._kept = None

    def draw(self, renderer: Any) -> None:
        if self._kept is None:
            clear: Any = RendererAgg(renderer.width, renderer.height, renderer.dpi)  # type: ignore[no-untyped-call]
            for artist in self._artists:
                artist.draw(clear)
            drawn = np.asarray(clear.buffer_rgba())
            places = np.nonzero(drawn[..., 3])
            self._kept = places, drawn[places][:, :3], drawn[places][:, 3:] / 255
        (rows, columns), colours, opacity = self._kept
        pixels = np.asarray(renderer.buffer_rgba())
        below = pixels[rows, columns, :3]
        pixels[rows, columns, :3] = np.rint(opacity * colours + (1 - opacity) * below)
