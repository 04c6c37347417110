"""What the paper claims, and hopes of its future work, tested on one data set's comparisons."""

from collections.abc import Mapping

from facesieve.research.evaluation.methods import MethodComparison
from facesieve.research.papers.claims import AS_WELL_MARGIN, Claims, Evidence, gain
from facesieve.research.papers.gokberk2003.future_work import (
    ALL_KERNELS,
    ALL_POINTS,
    AT_EACH_LOCATION,
    FRONTAL_CAMERA,
    KERNEL_CHOICES,
    at_random,
    chosen_for,
)
from facesieve.research.papers.gokberk2003.regions import LOWER, REGIONS, UPPER, elsewhere

_SEARCH_CLAIMS = {  # each says that its first method beats its second
    "On the lattice, SFFS beats all points": ("Lattice, SFFS", "Lattice, all points"),
    "On the graph, SFFS beats all points": ("Face graph, SFFS", "Face graph, all points"),
    "SFS beats 15 random points": ("Lattice, SFS", "Lattice, random"),
    "SFS beats BIF": ("Lattice, SFS", "Lattice, BIF"),
    "SFFS beats SFS": ("Lattice, SFFS", "Lattice, SFS"),
    "The GA beats SFFS": ("Any pixel, GA", "Lattice, SFFS"),
    "The lattice beats the graph, after SFFS": ("Lattice, SFFS", "Face graph, SFFS"),
}


def search_claims(searches: MethodComparison) -> Claims:
    return {
        claim: Evidence(searches.gain(better, worse))
        for claim, (better, worse) in _SEARCH_CLAIMS.items()
        if better in searches.hits
    }


def region_claims(regions: MethodComparison) -> Claims:
    claims = {"The upper face beats the lower": Evidence(regions.gain(UPPER, LOWER))}
    for region in REGIONS:
        claims[f"{region}: better than other points"] = Evidence(
            regions.gain(region, elsewhere(region))
        )
    return claims


def kernel_claims(kernels: MethodComparison) -> dict[str, Claims]:
    """Each choice of kernels, against all of them and against a random choice."""
    names = (*KERNEL_CHOICES, AT_EACH_LOCATION)
    return {
        "As good as all 40": {
            name: Evidence(kernels.gain(name, ALL_KERNELS), -AS_WELL_MARGIN) for name in names
        },
        "Better than random": {
            name: Evidence(kernels.gain(name, at_random(name))) for name in names
        },
    }


def pose_claims(by_camera: Mapping[str, MethodComparison]) -> Claims:
    """Whether each camera that is not frontal does best with the locations chosen for it."""
    cameras = [camera for camera in by_camera if camera != FRONTAL_CAMERA]
    claims = {}
    for camera in cameras:
        rivals = {
            "the frontal choice": [chosen_for(FRONTAL_CAMERA)],
            "another pose's": [chosen_for(other) for other in cameras if other != camera],
            "all points": [ALL_POINTS],
        }
        for rival, names in rivals.items():
            if names:
                evidence = gain([by_camera[camera]], [chosen_for(camera)], names)
                claims[f"Camera {camera}'s choice beats {rival}"] = evidence
    return claims
