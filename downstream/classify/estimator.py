"""scikit-learn's estimator protocol, for a classifier that must also predict without that library.

Inheriting from `BaseEstimator` would import it, so the few methods are written out here.
"""

from inspect import signature
from typing import Any, Self

from koelmo.model.errors import TaskError


class TextEstimator:
    """A subclass keeps each argument of its constructor in an attribute of the same name."""

    _estimator_type = "classifier"  # for libraries that do not read scikit-learn's tags
    # By method. With metadata routing, `sample_weight` is taken unless this says otherwise.
    _weight_requests: dict[str, bool | str | None] = {}  # noqa: RUF012 (it is never changed in place)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        known = list(self.get_params())
        if unknown := [name for name in params if name not in known]:
            raise ValueError(f"Invalid parameter {unknown[0]!r}. Valid parameters are: {known}.")
        for name, value in params.items():
            setattr(self, name, value)
        return self

    def set_fit_request(self, *, sample_weight: bool | str | None) -> Self:
        self._weight_requests = self._weight_requests | {"fit": sample_weight}
        return self

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        self._weight_requests = self._weight_requests | {"score": sample_weight}
        return self

    def get_metadata_routing(self) -> Any:
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(type(self).__name__)
        for method in ("fit", "score"):
            alias = self._weight_requests.get(method, True)
            getattr(request, method).add_request(param="sample_weight", alias=alias)
        return request

    def __sklearn_clone__(self) -> Self:
        clone = type(self)(**self.get_params())
        clone._weight_requests = self._weight_requests
        return clone

    def __repr__(self) -> str:
        defaults = signature(type(self)).parameters
        changed = (f"{k}={v!r}" for k, v in self.get_params().items() if v != defaults[k].default)
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(multi_label=True),
            input_tags=InputTags(string=True, two_d_array=False),
        )


def not_fitted_error(message: str) -> TaskError:
    """Where scikit-learn is installed, it is also that library's `NotFittedError`."""
    try:
        from sklearn.exceptions import NotFittedError
    except ImportError:
        return TaskError(message)

    class TaskNotFittedError(TaskError, NotFittedError):  # type: ignore[misc]
        def __reduce__(self) -> tuple[Any, ...]:
            return not_fitted_error, self.args

    return TaskNotFittedError(message)
