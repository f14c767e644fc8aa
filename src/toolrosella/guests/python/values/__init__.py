"""Values between JSON and a library's own classes. docs/values.md describes each kind.

A module here holds all of a few kinds: decoders, encoders, viewers and spellings. It enters them in `kinds` when it is
imported, so a new kind needs no change elsewhere.
"""

import importlib
import os

from .decoding import Decoder
from .encoding import NotEncodable, as_argument, forms_of

__all__ = ["Decoder", "NotEncodable", "as_argument", "forms_of"]

for _file in sorted(os.listdir(os.path.dirname(__file__))):
    if _file.endswith(".py") and _file[0].isalpha():
        importlib.import_module("." + _file[: -len(".py")], __name__)
