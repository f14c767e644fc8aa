"""Which of a guide's code ran when its toolkit was made."""

from collections import defaultdict

from toolrosella.guides.model import Outcome
from toolrosella.repository.documents import CodeBlock
from toolrosella.toolkit.folder import Toolkit


class Outcomes:
    """The tracers of Python and R report each statement. Of other code, only the lines of receipts are known."""

    def __init__(self, toolkit: Toolkit) -> None:
        self._statements = toolkit.statements()
        self._begun = set(toolkit.conversion().evidence_ran if toolkit.conversion_file.exists() else ())
        self._proved: dict[str, set[int]] = defaultdict(set)
        self._whole = set()
        for receipt in toolkit.receipts() if toolkit.receipts_file.exists() else ():
            self._proved[receipt.origin.file].add(receipt.origin.line)
            if receipt.target == receipt.origin.file and not receipt.origin.line and receipt.origin.kind != "rule":
                self._whole.add(receipt.target)

    def of(self, file: str, block: CodeBlock) -> Outcome:
        if file in self._whole:
            return "ran"
        lines = range(block.line, block.line + block.text.count("\n") + 1)
        known = self._statements.get(file, {})
        if fates := {known[line] for line in lines if line in known}:
            if "ran" in fates:
                return "ran" if len(fates) == 1 else "ran in part"
            return "failed" if "failed" in fates else "not run"
        if not self._proved[file].isdisjoint(lines):
            return "ran" if len(lines) == 1 else "ran in part"
        return "not recorded" if file in self._begun and not known else "not run"
