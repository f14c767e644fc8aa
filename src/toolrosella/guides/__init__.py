"""The authors' tutorials in sections, with what ran. They are read from a toolkit's copy of the source, as text."""

from toolrosella.guides.collecting import guides_of, purpose_of
from toolrosella.guides.model import Code, GuideSection

__all__ = ["Code", "GuideSection", "guides_of", "purpose_of"]
