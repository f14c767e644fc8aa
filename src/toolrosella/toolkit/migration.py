"""Bringing what an earlier release stored up to today's format, as it is read. The files stay as they are."""

import re

# Commands name the guests by their places in our package.
_MOVED_SINCE_FORMAT_1 = [
    (rb'(\{package\}/guest/boot\.py",\s*")command\.', rb"\1programs."),
    (rb"\{package\}/guest/", rb"{package}/guests/python/"),
    (rb"\{package\}/languages/r/guest/", rb"{package}/guests/r/"),
    (rb'"\{package\}/languages/r/guest"', rb'"{package}/guests/r"'),
]


def with_todays_guests(stored: bytes) -> bytes:
    """JSON of format 1 that holds commands, such as a manifest."""
    for old, new in _MOVED_SINCE_FORMAT_1:
        stored = re.sub(old, new, stored)
    return stored
