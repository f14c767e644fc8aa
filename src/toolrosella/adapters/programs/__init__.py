"""Programs as tools, for any language. An adapter says how each program is started; the rest is found here."""

from toolrosella.adapters.programs.guests import worker
from toolrosella.adapters.programs.observing import observe
from toolrosella.adapters.programs.program import Argument, Program
from toolrosella.adapters.programs.rendering import render
from toolrosella.adapters.programs.surveying import survey

__all__ = ["Argument", "Program", "observe", "render", "survey", "worker"]
