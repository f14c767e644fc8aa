"""Values between JSON and a library's own classes. docs/values.md describes each kind.

Each module below holds the codecs of a few kinds, and enters them in `kinds` when it is imported.
"""

from . import arrays, containers, frames, named, quantities, scalars, scientific, streams, tensors, times  # noqa: F401
from .decoding import Decoder
from .encoding import NotEncodable, as_argument, forms_of

__all__ = ["Decoder", "NotEncodable", "as_argument", "forms_of"]
