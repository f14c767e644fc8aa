"""Folders of the working directory, in which files stand in for those that tools cannot write beside."""

import re

OF_THE_AUTHORS, OF_THE_WORK, OF_INPUTS = "_authors/", "_work/", "_inputs/"
_STAND_IN = re.compile("^(?:{}|{}|{}[0-9a-f]{{8}}/)".format(OF_THE_AUTHORS, OF_THE_WORK, OF_INPUTS))


def result_name(name: str) -> str:
    """A file that was written beside a stand-in is a result like any other."""
    return _STAND_IN.sub("", name)
