"""How long a conversion may take."""

import math

from toolrosella.errors import UsageError

BACKSTOP = 90.0  # seconds for running examples and replaying them, where the plan and not a budget says how many
DEFAULT_TIME_LIMIT = 600.0
TIME_LIMIT_WITH_A_MODEL = 1800.0


def checked_time_limit(time_limit: float | None, budget: float | None = None, has_model: bool = False) -> float:
    """With its default, which a large budget or a model raises."""
    if time_limit is None:
        time_limit = (TIME_LIMIT_WITH_A_MODEL if has_model else DEFAULT_TIME_LIMIT) + 2 * max(0, (budget or 0) - 60)
    if not all(0 < seconds < math.inf for seconds in (time_limit, budget) if seconds is not None):
        raise UsageError("The budget and the time limit must be positive.", "Give each as a number of seconds.")
    return float(time_limit)
