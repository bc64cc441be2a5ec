"""`Learner` under scikit-learn's conventions."""

from collections.abc import Mapping
from numbers import Integral
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ravqbot.errors import RavqbotError
from ravqbot.learner import MAX_SEED
from ravqbot.offline.stream import Learner

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils import Tags, check_random_state
    from sklearn.utils.multiclass import check_classification_targets, unique_labels
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("ravqbot.estimators needs scikit-learn 1.6 or later. Install ravqbot[sklearn].") from error

AUTO_ROWS = 3000  # with passes="auto", `fit` goes over its rows until it has taught this many


class EstimatorError(RavqbotError, ValueError):
    """scikit-learn expects a ValueError."""


class _Governed(BaseEstimator):
    learner_: Learner
    n_features_in_: int

    def __init__(
        self,
        *,
        hidden: int = 16,
        governor: str = "balanced",
        slots: int = 256,
        updates: int = 4,
        passes: int | str = "auto",
        settings: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = 1,
    ) -> None:
        self.hidden = hidden
        self.governor = governor
        self.slots = slots
        self.updates = updates
        self.passes = passes
        self.settings = settings
        self.random_state = random_state

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "learner_")

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file, for `ravqbot library`, `ravqbot predict` or `Learner.load`."""
        check_is_fitted(self)
        self.learner_.save(path)

    def _start(self, outputs: int | list[Any]) -> None:
        settings = {"network.hidden": self.hidden, "governor.kind": self.governor}
        settings |= {"governor.slots": self.slots, "governor.updates": self.updates, **(self.settings or {})}
        seed: Any = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(MAX_SEED)
        inputs = getattr(self, "feature_names_in_", self.n_features_in_)
        try:
            self.learner_ = Learner(inputs, outputs, settings=settings, seed=int(seed) % (MAX_SEED + 1))
        except RavqbotError as error:
            raise EstimatorError(str(error)) from None

    def _forget(self) -> None:
        if self.passes != "auto" and not (isinstance(self.passes, Integral) and int(self.passes) > 0):
            raise EstimatorError(f'Got passes={self.passes!r}. Give a whole number above 0, or "auto".')
        if hasattr(self, "learner_"):
            del self.learner_

    def _teach(self, rows: np.ndarray, targets: np.ndarray, passes: int | str = 1) -> Self:
        count = -(-AUTO_ROWS // len(rows)) if passes == "auto" else int(passes)
        try:
            for _ in range(count):
                self.learner_.fit(rows, targets)
        except RavqbotError as error:
            raise EstimatorError(str(error)) from None
        return self

    def _is_plain(self, rows: Any) -> bool:
        """Whether scikit-learn's checks would pass these as they are. Those take several times as long as a row."""
        return (
            type(rows) is np.ndarray
            and rows.dtype.kind in "fi"
            and hasattr(self, "learner_")
            and not hasattr(self, "feature_names_in_")
            and rows.shape[1:] == (self.n_features_in_,)
            and len(rows) > 0
            and np.count_nonzero(np.isfinite(rows)) == rows.size
        )

    def _rows(self, rows: Any) -> np.ndarray:
        if self._is_plain(rows):
            return rows
        check_is_fitted(self)
        return validate_data(self, rows, reset=False)


class GovernedClassifier(ClassifierMixin, _Governed):
    """A small network that learns a row at a time, and rehearses its rare classes so that they are not forgotten.

    `hidden`, `governor`, `slots` and `updates` are the settings network.hidden, governor.kind, governor.slots and
    governor.updates; `settings` has any others. `passes` is how often `fit` goes over its rows, in order.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Start afresh."""
        self._forget()
        rows, labels = self._checked(X, y)
        self._start_with(labels)
        return self._teach(rows, labels, self.passes)

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """One pass, going on from what was learned. The first call needs all the `classes`."""
        rows, labels = self._checked(X, y)
        if not hasattr(self, "learner_"):
            if classes is None:
                raise EstimatorError("classes must be passed on the first call to partial_fit. List every label.")
            self._start_with(classes)
        elif classes is not None and set(np.ravel(classes).tolist()) != set(self.classes_.tolist()):
            raise EstimatorError(f"Got the classes {classes}, after {self.classes_}. Give the same, or none.")
        return self._teach(rows, labels)

    def predict(self, X: ArrayLike) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Each class's share of the network's output. They are not calibrated: rare classes count as common ones do."""
        rows = self._rows(X)
        return self.learner_.scores(rows)

    def _start_with(self, labels: ArrayLike) -> None:
        self.classes_ = unique_labels(labels)
        self._start(self.classes_.tolist())

    def _checked(self, rows: Any, labels: Any) -> tuple[np.ndarray, np.ndarray]:
        if self._is_plain(rows) and type(labels) is np.ndarray and labels.shape == (len(rows),):
            return rows, labels  # the learner refuses any label that it does not know
        rows, labels = validate_data(self, rows, labels, reset=not hasattr(self, "learner_"))
        check_classification_targets(labels)
        return rows, labels


class GovernedRegressor(RegressorMixin, _Governed):
    """The same for numbers, in one column or several. It predicts only within the range that it was taught."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Start afresh."""
        self._forget()
        return self._teach(*self._prepared(X, y), self.passes)

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """One pass, going on from what was learned."""
        return self._teach(*self._prepared(X, y))

    def predict(self, X: ArrayLike) -> np.ndarray:
        rows = self._rows(X)
        values = self.learner_.predict(rows)
        return values[:, 0] if self._flat else values

    def _prepared(self, rows: Any, given: Any) -> tuple[np.ndarray, np.ndarray]:
        if self._is_plain(rows) and type(given) is np.ndarray and given.shape[:1] == (len(rows),):
            return rows, given  # the learner checks its targets
        first = not hasattr(self, "learner_")
        rows, targets = validate_data(self, rows, given, reset=first, multi_output=True, y_numeric=True)
        if first:
            self._flat = targets.ndim == 1
            self._start(1 if self._flat else targets.shape[1])
        return rows, targets
