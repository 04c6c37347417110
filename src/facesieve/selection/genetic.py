"""The genetic algorithm over free image coordinates (Gökberk 2003, section 4.2)."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from facesieve.arrays import Floats, Ints
from facesieve.errors import FacesieveError
from facesieve.selection.base import Shape
from facesieve.selection.searches import Step, Subset, settled


@dataclass(frozen=True)
class Evolution:
    """The paper's settings, except `generations` and `reach`, which it does not give.

    A mutation moves a point by up to `reach` of the image's side at first, narrowing to one pixel.
    """

    min_distance: float = 9
    population: int = 200
    generations: int = 100
    crossover: float = 0.5
    mutation: float = 0.1
    elitism: float = 0.05
    reach: float = 0.25

    def __post_init__(self) -> None:
        rates = (self.crossover, self.mutation, self.elitism, self.reach)
        if self.population < 2 or self.generations < 0 or not all(0 <= rate <= 1 for rate in rates):
            raise FacesieveError(f"{self} needs a population of 2 or more, and rates from 0 to 1.")


def genetic_search(
    scores: Callable[[Sequence[Subset]], Floats],
    shape: Shape,
    n_select: int,
    plan: Evolution,
    seed: int,
) -> Iterator[Step]:
    """Yield each generation's fittest chromosome, as pixel numbers (row · width + col)."""
    rng = np.random.default_rng(seed)
    sites = spaced_sites(shape, n_select, plan.min_distance)
    population = np.array([rng.permutation(sites)[:n_select] for _ in range(plan.population)])
    for gene in 3 * list(
        range(n_select)
    ):  # from sites, which always fit, to anywhere that there is room
        anywhere = rng.integers(shape, size=(plan.population, 2))
        _place(population, np.arange(plan.population), gene, anywhere, plan.min_distance)
    known: dict[Subset, float] = {}
    for generation in range(plan.generations + 1):
        subsets = [tuple(genes) for genes in np.sort(population @ (shape[1], 1)).tolist()]
        if new := sorted(set(subsets) - known.keys()):
            known.update(zip(new, settled(scores(new)).tolist(), strict=True))
        fitness = np.array([known[subset] for subset in subsets])
        yield Step(subsets[fitness.argmax()], float(fitness.max()))
        reach = np.maximum(
            1, np.multiply(shape, plan.reach) ** (1 - generation / max(plan.generations, 1))
        )
        population = _breed(population, fitness, shape, reach.round().astype(int), plan, rng)


def spaced_sites(shape: Shape, n_select: int, min_distance: float) -> Ints:
    """The densest rectangular or staggered lattice that keeps the spacing. It must hold `n_select` points."""
    sites = _densest(shape, min_distance)
    if len(sites) < n_select:
        fitting = [
            gap
            for gap in range(1, math.ceil(min_distance))
            if len(_densest(shape, gap)) >= n_select
        ]
        raise FacesieveError(
            f"{n_select} locations {min_distance:g} px apart do not fit in {shape[0]}×{shape[1]}: the largest "
            f"budget that fits is {len(sites)}"
            + (f", and the largest spacing {fitting[-1]}." if fitting else ".")
        )
    return sites


def _densest(shape: Shape, min_distance: float) -> Ints:
    gap = max(1, math.ceil(min_distance))
    lattices = [np.mgrid[: shape[0] : gap, : shape[1] : gap].reshape(2, -1).T]
    for flip in (1, -1):
        height, width = shape[::flip]
        for step in (gap, gap + gap % 2):
            pitch = math.ceil(max(gap / 2, math.sqrt(max(0, min_distance**2 - (step // 2) ** 2))))
            rows = enumerate(range(0, height, pitch))
            lattices.append(
                np.array(
                    [
                        (r, c)[::flip]
                        for i, r in rows
                        for c in range(i % 2 * (step // 2), width, step)
                    ]
                )
            )
    return max(lattices, key=len)


def _breed(
    population: Ints,
    fitness: Floats,
    shape: Shape,
    reach: Ints,
    plan: Evolution,
    rng: np.random.Generator,
) -> Ints:
    n_elite = math.ceil(plan.elitism * len(population))
    n_children = len(population) - n_elite
    weights = (
        fitness - fitness.min() + 1e-12
    )  # above the least fit, or near-equal scores would exert no pressure
    children, mates = population[
        rng.choice(len(population), (2, n_children), p=weights / weights.sum())
    ]
    crossed = rng.random(n_children) < plan.crossover
    for gene in range(population.shape[1]):
        who = np.flatnonzero(crossed & (rng.random(n_children) < 0.5))
        _place(children, who, gene, mates[who, gene], plan.min_distance)
        who = np.flatnonzero(rng.random(n_children) < plan.mutation)
        moved = children[who, gene] + rng.integers(-reach, reach + 1, (len(who), 2))
        _place(children, who, gene, np.clip(moved, 0, np.subtract(shape, 1)), plan.min_distance)
    return np.concatenate([population[np.argsort(-fitness, kind="stable")[:n_elite]], children])


def _place(population: Ints, who: Ints, gene: int, points: Ints, min_distance: float) -> None:
    """Move one gene of the chromosomes `who` to `points`, except where that would break the spacing."""
    crowded = ((population[who] - points[:, None]) ** 2).sum(axis=2) < max(min_distance, 1) ** 2
    crowded[:, gene] = False
    free = ~crowded.any(axis=1)
    population[who[free], gene] = points[free]
