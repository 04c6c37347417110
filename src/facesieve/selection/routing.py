"""Where the further arguments of a search's `fit` go: to the estimator, the scorer or the folds."""

import inspect
from typing import Any, NamedTuple

from sklearn import get_config
from sklearn.metrics import check_scoring
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing


class Metadata(NamedTuple):
    fit: dict[str, Any]
    score: dict[str, Any]
    row_groups: Any


def route(search: Any, row_groups: Any, params: dict[str, Any]) -> Metadata:
    """By scikit-learn's routing if that is on. Otherwise all go to `fit`, and weights to both."""
    if get_config()["enable_metadata_routing"] and params:
        routed = process_routing(search, "fit", **params)
        return Metadata(dict(routed.estimator.fit), dict(routed.scorer.score), row_groups)
    weights = [value for name, value in params.items() if name.split("__")[-1] == "sample_weight"]
    if weights and _takes_weights(search.scoring):
        return Metadata(params, {"sample_weight": weights[-1]}, row_groups)
    return Metadata(params, {}, row_groups)


def router(search: Any) -> MetadataRouter:
    """What a search's estimator, scorer and splitter ask of its `fit`."""

    def to(callee: str) -> MethodMapping:
        mapping = MethodMapping()
        for caller in ("fit", "fit_transform"):
            mapping.add(caller=caller, callee=callee)
        return mapping

    routes = MetadataRouter(owner=type(search).__name__)
    if hasattr(search.cv, "split"):
        routes.add(splitter=search.cv, method_mapping=to("split"))
    if hasattr(search.criterion, "fit"):
        routes.add(estimator=search.criterion, method_mapping=to("fit"))
        routes.add(
            scorer=check_scoring(search.criterion, search.scoring), method_mapping=to("score")
        )
    return routes


def _takes_weights(scoring: Any) -> bool:
    return not callable(scoring) or "sample_weight" in inspect.signature(scoring).parameters
