"""The parameters and attributes that every search selector's docstring lists."""

from facesieve.selection.base import documented

_ANY_SIZE = """
n_select : int, float, tuple or {"auto", "parsimonious"}, default=0.5
    How many groups to keep, as a count or a fraction. A range (smallest, largest) keeps the size
    that scores best, and "auto" does so among all sizes. "parsimonious" keeps the smallest size
    within one standard error of the best.
tol : float, optional
    With "auto", stop at the first move that gains less than this, as scikit-learn does.
"""

_ONE_SIZE = """
n_select : int or float, default=0.5
    How many groups to keep, as a count or a fraction.
"""

_PARAMETERS = """
groups : array-like, list of lists or dict, optional
    Each column's group, or each group's columns by name or number. A group is kept or dropped
    whole. A column that is in no group stands alone.
fixed_features : list of int or str, optional
    Groups that every subset holds, and that count towards `n_select`. Give them as `selected_`
    would, or by a column's name.
criterion : {"margin", "accuracy"} or estimator, default="margin"
    What scores a subset: a built-in nearest-neighbour criterion, or any estimator under
    cross-validation. In regression, both built-in criteria are the R² of five neighbours.
standardize : bool, default=True
    Whether a built-in criterion scales each column to unit variance. An estimator gets X as it is.
task : {"auto", "classification", "regression"}, default="auto"
    How a built-in criterion reads y. "auto" refuses whole numbers that could be either.
class_weight : {"balanced", None}, default="balanced"
    Whether each class or each row counts equally in a built-in criterion.
cv : int, splitter or iterable, optional
    The folds. The default is leave-one-out for a built-in criterion, and five for an estimator.
scoring : str or callable, optional
    The estimator's scorer. The default is its own `score`.
n_jobs : int, optional
    The number of processes that refit the estimator.
checkpoint : path, optional
    A file that keeps the work done. Fitting again with it resumes.
"""

_ATTRIBUTES = """
selected_ : ndarray
    The chosen groups, or columns, in the order picked.
score_ : float
    Their score.
subsets_, scores_, fold_scores_ : dict
    For each size met, the best subset, its score, and its score in each fold.
results_ : dict of lists
    The same with a row for each size, and the columns' names, ready for `pandas.DataFrame`.
idle_ : ndarray
    The groups set aside as constants or copies. They are chosen only when no other is left.
"""

search_docstring = documented(
    any_size=_ANY_SIZE, one_size=_ONE_SIZE, parameters=_PARAMETERS, attributes=_ATTRIBUTES
)
