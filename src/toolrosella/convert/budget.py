"""How long a conversion may take, and how much of that goes to running examples."""

import math

from toolrosella.errors import UsageError

USUAL_BUDGET = 22.0
LARGEST_BUDGET = 60.0
DEFAULT_TIME_LIMIT = 600.0
_CALLABLES_A_SECOND = 100


def default_budget(callables: int) -> float:
    """A very large library is many libraries, and the usual time would not reach the best tools of each."""
    return min(max(callables / _CALLABLES_A_SECOND, USUAL_BUDGET), LARGEST_BUDGET)


def checked_time_limit(time_limit: float | None, budget: float | None = None) -> float:
    """With its default, which a large budget raises."""
    if time_limit is None:
        time_limit = DEFAULT_TIME_LIMIT + 2 * max(0, (budget or 0) - LARGEST_BUDGET)
    if not all(0 < seconds < math.inf for seconds in (time_limit, budget) if seconds is not None):
        raise UsageError("The budget and the time limit must be positive.", "Give each as a number of seconds.")
    return float(time_limit)
