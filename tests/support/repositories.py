"""Small git repositories that convert in seconds, for the tests of the agents."""

from support.sources import commit

KINETICS = '''"""Rates of first-order reactions."""

import math


def half_life(rate):
    """Half-life of a first-order reaction.

    >>> round(half_life(0.1), 3)
    6.931
    """
    return math.log(2) / rate


def remaining(rate, time):
    """Fraction of a reactant that is left after some time.

    >>> round(remaining(0.1, 10), 3)
    0.368
    """
    return math.exp(-rate * time)


def lifetime(rate):
    """Mean lifetime of a reactant.

    >>> lifetime(0.25)
    4.0
    """
    return 1 / rate


def arrhenius(factor, energy, temperature):
    return factor * math.exp(-energy / (8.314 * temperature))
'''


def kinetics(folder):
    commit(folder, {"kinetics/__init__.py": KINETICS, "README.md": "# kinetics\n\nRates of reactions.\n"})
    return folder


def without_code(folder):
    commit(folder, {"README.md": "# Coming soon\n"})
    return folder
