"""The model: scenario schema, event kernel, hooks and recording."""

from edgelark.simcore.compilation import choose_kernel

VERSION = "0.3.0"

choose_kernel()
