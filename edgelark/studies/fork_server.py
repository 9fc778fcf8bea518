"""What the workers' fork server imports. No other process does."""

import loky.process_executor  # noqa: F401  (each worker runs its loop)

from edgelark.studies.worker_start import import_engine

import_engine()
