"""Programs as tools, for any language. An adapter says how each program is started; the rest is found here."""

from toolrosella.commands.guests import worker
from toolrosella.commands.observing import observe
from toolrosella.commands.program import Argument, Program
from toolrosella.commands.rendering import render
from toolrosella.commands.surveying import survey

__all__ = ["Argument", "Program", "observe", "render", "survey", "worker"]
