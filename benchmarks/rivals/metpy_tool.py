"""A hand-written tool around a library that is slow to import."""

import metpy.calc


def tool(input_angle: float) -> str:
    """The compass point of a wind direction in degrees."""
    return metpy.calc.angle_to_direction(input_angle)
