"""Values between JSON and a library's own classes. docs/values.md describes each kind.

Each module below holds the codecs of a few kinds, and enters them in `kinds` when it is imported.
"""

from . import (  # noqa: F401
    arrays,
    containers,
    frames,
    functions,
    indexes,
    named,
    quantities,
    scalars,
    scientific,
    series,
    streams,
    tensors,
    times,
)
from .decoding import Decoder
from .encoding import NotEncodable, as_argument, forms_of

__all__ = ["Decoder", "NotEncodable", "as_argument", "forms_of"]
