"""What a call did, described without the codec that makes replies, so that verification notices what the codec loses.

The tracer watches the authors' own call and the worker watches the replay; the host compares the two witnesses.
"""

from .watch import Watch

__all__ = ["Watch"]
