"""A model's part in a conversion. All that it proposes is checked, and enters as hints."""

from toolrosella.convert.advice.adviser import WHOLE_TOOLKIT, Adviser
from toolrosella.convert.advice.code_check import SymbolTable

__all__ = ["WHOLE_TOOLKIT", "Adviser", "SymbolTable"]
