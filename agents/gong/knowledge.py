"""Knowledge bases that write each device's policy α as a sparse mix s of shared columns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edgelark.agents.gong.domains import SIZES
from edgelark.simcore.api import Floats

_SWEEPS = 200
_SETTLED = 1e-5  # a sweep that moves no weight further than this ends the search


class Experience(NamedTuple):
    """What a device has learned by itself: its policy α, and the curvature Γ around that."""

    domain: str
    alpha: Floats
    gamma: Floats


def lasso(
    basis: Floats, alpha: Floats, gamma: Floats, mu: float, start: Floats | None = None
) -> Floats:
    """Return the s of least (α - B s)ᵀ Γ (α - B s) + μ |s|₁ (eq. 14), a weight at a time."""
    weighted = basis.T @ gamma
    gram, target = (weighted @ basis).tolist(), (weighted @ alpha).tolist()
    code = [0.0] * len(target) if start is None else start.tolist()
    for _ in range(_SWEEPS):
        moved = 0.0
        for j, row in enumerate(gram):
            pull = target[j] - sum(map(float.__mul__, row, code)) + row[j] * code[j]
            shrunk = max(pull - mu / 2, 0.0) + min(pull + mu / 2, 0.0)
            new = shrunk / row[j] if shrunk else 0.0
            moved, code[j] = max(moved, abs(new - code[j])), new
        if moved < _SETTLED:
            break
    return np.array(code)


@dataclass(eq=False)
class KnowledgeBase:
    """Visits one device at a time (Algorithm 1), and keeps the latest α, Γ and s of each."""

    domains: list[str]
    rng: np.random.Generator
    codes: int
    sparsity: float
    ridge: float

    def __post_init__(self) -> None:
        self.seen: dict[str, dict[int, tuple[Floats, ...]]] = {d: {} for d in self.domains}
        self.bases = {domain: self._first_basis(SIZES[domain]) for domain in self.domains}

    def _first_basis(self, size: int) -> Floats:
        raise NotImplementedError

    def columns(self, domain: str) -> Floats:
        """Return the matrix that turns a code into a policy."""
        return self.bases[domain]

    def tensors(self) -> dict[str, Floats]:
        return {f"{domain}.basis": basis.copy() for domain, basis in self.bases.items()}

    def encode(self, device: int, experience: Experience) -> Floats:
        domain, alpha, gamma = experience
        last = self.seen[domain].get(device)
        return lasso(self.columns(domain), alpha, gamma, self.sparsity, last[2] if last else None)

    def visit(self, device: int, experience: Experience) -> None:
        # The code comes first: on a first visit, eq. 12 and 13 would have none to use.
        domain, alpha, gamma = experience
        self.seen[domain][device] = alpha, gamma, self.encode(device, experience)
        self._update(domain)

    def _stacked(self, domain: str) -> list[Floats]:
        return [np.array(each) for each in zip(*self.seen[domain].values(), strict=True)]

    def _update(self, domain: str) -> None:
        raise NotImplementedError


@dataclass(eq=False)
class ThreeLayers(KnowledgeBase):
    """θ = G L s (eq. 11): `shared` is L, of `width` by `codes`, and `bases` holds each G."""

    width: int
    rate: float

    def __post_init__(self) -> None:
        # From the paper's zeros, both gradients would stay zero for ever.
        self.shared: Floats = np.linalg.qr(self.rng.standard_normal((self.width, self.codes)))[0]
        super().__post_init__()

    def _first_basis(self, size: int) -> Floats:
        basis: Floats = self.rng.standard_normal((size, self.width)) / self.width**0.5
        return basis

    def columns(self, domain: str) -> Floats:
        return self.bases[domain] @ self.shared

    def tensors(self) -> dict[str, Floats]:
        return super().tensors() | {"shared": self.shared.copy()}

    def _update(self, domain: str) -> None:
        """Take a step down eq. 12 and 13. The paper adds them, which climbs."""
        slopes = {each: self._slope(each) for each in self.seen if self.seen[each]}
        of_shared = sum(self.bases[each].T @ slope for each, slope in slopes.items())
        of_basis = slopes[domain] @ self.shared.T
        self.shared -= self.rate * (of_shared + self.ridge * self.shared)
        self.bases[domain] -= self.rate * (of_basis + self.ridge * self.bases[domain])

    def _slope(self, domain: str) -> Floats:
        """Return the mean of Γ (G L s - α) sᵀ over the devices seen, which both equations share."""
        alphas, gammas, codes = self._stacked(domain)
        errors = codes @ self.columns(domain).T - alphas
        slope: Floats = np.einsum("zij,zj,zk->ik", gammas, errors, codes) / len(codes)
        return slope


class SeparateBases(KnowledgeBase):
    """PG-ELLA (Bou Ammar et al., 2014): θ = L s, with an L for each domain and nothing shared."""

    def _first_basis(self, size: int) -> Floats:
        return self._fresh(size, self.codes)

    def _fresh(self, size: int, count: int) -> Floats:
        fresh: Floats = self.rng.standard_normal((size, count)) / size**0.5
        return fresh

    def _update(self, domain: str) -> None:
        """Solve for the best L given the codes, which is a ridge regression."""
        alphas, gammas, codes = self._stacked(domain)
        shape, size = self.bases[domain].shape, self.bases[domain].size
        gram = np.einsum("zij,zk,zl->ikjl", gammas, codes, codes).reshape(size, size)
        target = np.einsum("zij,zj,zk->ik", gammas, alphas, codes).ravel()
        basis = np.linalg.solve(gram + len(codes) * self.ridge * np.eye(size), target).reshape(
            shape
        )
        unused = ~codes.any(axis=0)  # such a column is zero now, and no Lasso would pick it again
        basis[:, unused] = self._fresh(shape[0], int(unused.sum()))
        self.bases[domain] = basis
