"""What a study's stored files must hold, so that damage is found on opening them."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from edgelark.simcore.drift import BATCHES


class _Stored(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)


class _Result(_Stored):
    key: str
    cpu_s: float
    reads: dict[str, str | None] = {}
    anchor: str = ""


class RunResult(_Result):
    fingerprint: str
    figures: dict[str, float | bool | None]
    choices: list[str] = []
    series: dict[str, list[list[float]]]
    warnings: list[str]
    course: dict[str, Annotated[list[float], Field(min_length=BATCHES, max_length=BATCHES)]] = {}


class TrainingResult(_Result):
    curve: dict[str, list[float | None]]
    beat_start: bool | None = None


class _Replica(_Stored):
    key: str | None
    scenario: str = ""
    training: str = ""
    training_seed: int = 0
    error: str | None = None


class _Tuned(_Stored):
    values: dict[str, str | float]
    at_an_end: list[str]
    metric: str
    score: float
    seeds: int
    trials: int
    failed: int
    error: str | None


class _Cell(_Stored):
    variant: dict[str, str | float]
    agent: str
    replicas: list[_Replica] = Field(min_length=1)
    tuned: _Tuned | None = None
    start: str | None = None
    miss_weight: float = 1.0
    family: str = ""
    own: dict[str, str | float] = {}


class _Precision(_Stored):
    metric: str
    share: float = Field(gt=0)


class _Part(_Stored):
    name: str
    description: str | None
    scenario: str | None = None
    changes: dict[str, str] = {}
    objective: dict[str, float] = {}
    dimensions: list[list[str]]
    baseline: str
    seeds: list[int] = Field(min_length=1)
    precision: _Precision | None = None
    metrics: list[str] | None
    measures: list[str] = []
    series: list[list[str]]
    trade_offs: list[Annotated[list[str], Field(min_length=2, max_length=2)]] = []
    cells: list[_Cell] = Field(min_length=1)

    @model_validator(mode="after")
    def _cells_fit(self) -> Self:
        keys = {key for keys in self.dimensions for key in keys}
        if any(cell.variant.keys() != keys for cell in self.cells):
            raise ValueError("a cell's keys are not those that the study varies")
        return self


class Manifest(_Stored):
    version: str
    name: str
    description: str | None
    quick: bool
    parts: list[_Part] = Field(min_length=1)
    errors: dict[str, str]
