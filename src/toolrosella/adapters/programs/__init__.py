"""Programs as tools, for any language. An adapter says how each program is started; the rest is found here."""

from toolrosella.adapters.programs.guests import worker
from toolrosella.adapters.programs.observation import observe
from toolrosella.adapters.programs.rendering import render
from toolrosella.adapters.programs.survey import survey
from toolrosella.evidence.program import Argument, Program

__all__ = ["Argument", "Program", "observe", "render", "survey", "worker"]
