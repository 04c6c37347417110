"""The genetic algorithm over free image coordinates (Gökberk 2003, section 4.2)."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from facesieve.arrays import Bools, Floats, Ints
from facesieve.errors import FacesieveError
from facesieve.selection.base import Shape
from facesieve.selection.searches import Step, Subset, settled

_SCATTERINGS = 3  # tries that each first gene gets, to leave the lattice for a random place


@dataclass(frozen=True)
class Evolution:
    """The genetic search's settings. All but `generations` and `reach` default to the paper's.

    Parameters
    ----------
    min_distance : float, default=9
        The least distance between two chosen locations, in pixels.
    population : int, default=200
        The number of chromosomes. Each is a set of locations, its genes.
    generations : int, default=100
        How often the population is bred.
    crossover : float, default=0.5
        The chance that a child takes about half its genes from a second parent.
    mutation : float, default=0.1
        The chance that a gene moves.
    elitism : float, default=0.05
        The share of the fittest that survive unchanged.
    reach : float, default=0.25
        How far a gene may move at first, as a share of the image's side. It narrows to one pixel.

    Examples
    --------
    >>> from facesieve import Evolution
    >>> Evolution(population=50, generations=20).min_distance
    9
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
        rates_fit = all(0 <= rate <= 1 for rate in rates)
        if self.population < 2 or self.generations < 0 or not rates_fit:
            raise FacesieveError(f"{self} needs a population of 2 or more, and rates from 0 to 1.")


def genetic_search(
    scores: Callable[[Sequence[Subset]], Floats],
    shape: Shape,
    n_select: int,
    plan: Evolution,
    seed: int,
    allowed: Bools | None = None,
) -> Iterator[Step]:
    """Yield each generation's fittest chromosome, as pixel numbers (row · width + col).

    Genes lie only where the mask `allowed`, of the image's shape, is true.
    """
    allowed = np.ones(shape, dtype=bool) if allowed is None else allowed
    breeder = _Breeder(plan, allowed, np.random.default_rng(seed))
    population = breeder.first_generation(n_select)
    known: dict[Subset, float] = {}
    for generation in range(plan.generations + 1):
        pixels = np.sort(population @ (shape[1], 1))
        subsets = [tuple(genes) for genes in pixels.tolist()]
        if new := sorted(set(subsets) - known.keys()):
            known.update(zip(new, settled(scores(new)).tolist(), strict=True))
        fitness = np.array([known[subset] for subset in subsets])
        yield Step(subsets[fitness.argmax()], float(fitness.max()))
        time_left = 1 - generation / max(plan.generations, 1)
        reach = np.maximum(1, np.multiply(shape, plan.reach) ** time_left)
        population = breeder.next_generation(population, fitness, reach.round().astype(int))


@dataclass(frozen=True)
class _Breeder:
    """Makes populations (chromosome, gene, 2) whose genes keep the spacing and stay allowed."""

    plan: Evolution
    allowed: Bools
    rng: np.random.Generator

    def first_generation(self, n_genes: int) -> Ints:
        """Start on a lattice, where the spacing always holds, and scatter the genes from there."""
        height, width = self.allowed.shape
        sites = spaced_sites((height, width), n_genes, self.plan.min_distance)
        sites = sites[self.allowed[sites[:, 0], sites[:, 1]]]
        if len(sites) < n_genes:
            raise FacesieveError(
                f"Only {len(sites)} locations {self.plan.min_distance:g} px apart were found on "
                f"pixels that vary, but {n_genes} are wanted: lower n_select or the spacing."
            )
        everyone = np.arange(self.plan.population)
        population = np.array([self.rng.permutation(sites)[:n_genes] for _ in everyone])
        for _ in range(_SCATTERINGS):
            for gene in range(n_genes):
                anywhere = self.rng.integers((height, width), size=(len(everyone), 2))
                self._place(population, everyone, gene, anywhere)
        return population

    def next_generation(self, population: Ints, fitness: Floats, reach: Ints) -> Ints:
        """The elite, and children of parents drawn by their fitness."""
        n_elite = math.ceil(self.plan.elitism * len(population))
        n_children = len(population) - n_elite
        # Fitness counts from the least fit, or near-equal scores would exert no pressure.
        lead = fitness - fitness.min() + 1e-12
        parents = self.rng.choice(len(population), (2, n_children), p=lead / lead.sum())
        children, mates = population[parents]
        crossed = self.rng.random(n_children) < self.plan.crossover
        last_pixel = np.subtract(self.allowed.shape, 1)
        for gene in range(population.shape[1]):
            heirs = np.flatnonzero(crossed & (self.rng.random(n_children) < 0.5))
            self._place(children, heirs, gene, mates[heirs, gene])
            mutants = np.flatnonzero(self.rng.random(n_children) < self.plan.mutation)
            shifts = self.rng.integers(-reach, reach + 1, (len(mutants), 2))
            moved = np.clip(children[mutants, gene] + shifts, 0, last_pixel)
            self._place(children, mutants, gene, moved)
        elite = np.argsort(-fitness, kind="stable")[:n_elite]
        return np.concatenate([population[elite], children])

    def _place(self, population: Ints, who: Ints, gene: int, points: Ints) -> None:
        """Move one gene of the chromosomes `who` to `points`, where the rules allow it."""
        squared_gaps = ((population[who] - points[:, None]) ** 2).sum(axis=2)
        crowded = squared_gaps < max(self.plan.min_distance, 1) ** 2
        crowded[:, gene] = False
        free = ~crowded.any(axis=1) & self.allowed[points[:, 0], points[:, 1]]
        population[who[free], gene] = points[free]


def spaced_sites(shape: Shape, n_select: int, min_distance: float) -> Ints:
    """The densest rectangular or staggered lattice that keeps the spacing, as (row, col) pairs.

    It must hold `n_select` points.
    """
    sites = _densest_lattice(shape, min_distance)
    if len(sites) >= n_select:
        return sites
    closer = range(1, math.ceil(min_distance))
    fitting = [gap for gap in closer if len(_densest_lattice(shape, gap)) >= n_select]
    other_remedy = f", and the largest spacing {fitting[-1]}" if fitting else ""
    raise FacesieveError(
        f"{n_select} locations {min_distance:g} px apart do not fit in {shape[0]}×{shape[1]}: the "
        f"largest budget that fits is {len(sites)}{other_remedy}."
    )


def _densest_lattice(shape: Shape, min_distance: float) -> Ints:
    height, width = shape
    gap = max(1, math.ceil(min_distance))
    steps = (gap, gap + gap % 2)  # an even step lets odd rows lie exactly halfway
    rectangular = np.mgrid[:height:gap, :width:gap].reshape(2, -1).T
    by_rows = [_staggered(height, width, step, min_distance) for step in steps]
    by_columns = [_staggered(width, height, step, min_distance)[:, ::-1] for step in steps]
    return max([rectangular, *by_rows, *by_columns], key=len)


def _staggered(height: int, width: int, step: int, min_distance: float) -> Ints:
    """Rows of points `step` apart, with every other row shifted by half a step."""
    shift = step // 2
    diagonal_pitch = math.sqrt(max(0, min_distance**2 - shift**2))
    pitch = max(1, math.ceil(min_distance / 2), math.ceil(diagonal_pitch))
    points = [
        (row, col)
        for number, row in enumerate(range(0, height, pitch))
        for col in range(shift if number % 2 else 0, width, step)
    ]
    return np.array(points)
