"""What the paper claims of faces, tested on one data set's comparisons."""

from collections.abc import Mapping

from facesieve.research.evaluation.methods import MethodComparison
from facesieve.research.papers.choi2012.occlusion import COVERS
from facesieve.research.papers.choi2012.published import IMAGE_NAMES
from facesieve.research.papers.choi2012.scoring import EXTRACTORS
from facesieve.research.papers.claims import AS_WELL_MARGIN, Claims, Evidence, gain, least

_RIVALS = ("sfs", "us", "scs", "fsdd", "las", "sefs")


def face_claims(comparisons: Mapping[str, MethodComparison]) -> Claims:
    """A claim that names no extractor is tested on the mean of all three."""
    main = [comparisons[name] for name in EXTRACTORS]
    grouping = [comparisons[f"grouping, {name}"] for name in EXTRACTORS]
    sources = [comparisons[f"mask's extractor, {name}"] for name in EXTRACTORS]
    proposed, full = [IMAGE_NAMES["proposed"]], [IMAGE_NAMES["full"]]

    def over(image: str) -> Evidence:
        return gain(main, proposed, [IMAGE_NAMES[image]])

    def budget_over(*others: str) -> Evidence:
        return gain([comparisons["budget"]], ["50%", "60%", "70%"], others)

    claims = {"Half the pixels do as well as all": over("full")._replace(bar=-AS_WELL_MARGIN)}
    for name in EXTRACTORS:
        claims[f"They beat all, with {name}"] = gain([comparisons[name]], proposed, full)
    claims |= {
        "They beat a random half": over("random"),
        "They beat the local image": over("local"),
        "They beat every other selector": least(map(over, _RIVALS)),
        "A mask from Fisherface helps too": gain(sources, ["Fisherface's mask"], full),
        "A mask from ERE helps too": gain(sources, ["ERE's mask"], full),
        "Grouping helps": gain(grouping, ["5×5 box"], ["No grouping"]),
        "Filtering after selection beats before": gain(grouping, ["5×5 box"], ["5×5 box, before"]),
        "Keeping 50 to 70% beats more, with DCV": budget_over("80%", "90%", "100%"),
        "It beats 30 to 40%, with DCV": budget_over("30%", "40%"),
    }
    for cover in (*COVERS, "DCV, AR test 2"):
        if cover in comparisons:
            claim = f"Selection helps under occlusion ({cover})"
            claims[claim] = gain([comparisons[cover]], proposed, full)
    return claims
