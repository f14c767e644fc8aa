"""A hand-written tool around a library that is quick to import."""

import fluids


def tool(V: float, D: float, rho: float, mu: float) -> float:
    """The Reynolds number of a flow."""
    return fluids.Reynolds(V=V, D=D, rho=rho, mu=mu)
