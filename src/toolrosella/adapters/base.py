"""What the stages ask of a language. An adapter is a plain module with these names."""

from pathlib import Path
from typing import Protocol

from toolrosella.evidence.model import Environment, Observation, Survey
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Problem
from toolrosella.toolkit.hints import Fix, Hints
from toolrosella.toolkit.model import Manifest, Step


class Language(Protocol):
    """A stage that cannot go on raises StageError; lesser trouble is returned as problems."""

    NAME: str

    def applies(self, source: Path) -> bool:
        """Is there something here for me? Cheap, and false for code that only backs another language's package."""

    def analyze(self, context: Context, hints: Hints) -> CodeReport:
        """Read the repository, running none of it."""

    def build(self, context: Context, report: CodeReport, hints: Hints) -> Environment:
        """Build under `context.toolkit.folder`, and leave a lock there.

        It is called again after each change of hints, also to go back to earlier ones, and redoes only what they touch.
        """

    def survey(self, context: Context, report: CodeReport, environment: Environment) -> Survey:
        """What can be called in the built environment, found inside the sandbox."""

    def observe(
        self,
        context: Context,
        report: CodeReport,
        environment: Environment,
        survey: Survey,
        hints: Hints,
        seconds: float,
    ) -> Observation:
        """Run `report.evidence` and the hints' examples directly. Input files are kept in `context.toolkit.files`.

        The survey's symbols come best first, which says what to spend a short budget on.
        """

    def diagnose(self, context: Context, report: CodeReport, hints: Hints, problems: list[Problem]) -> list[Fix]:
        """What these failures mean, as hints that are not yet given."""

    def render(self, manifest: Manifest, steps: list[Step], folder: Path | None = None) -> str:
        """The steps as source code that needs the library alone. `folder` is the toolkit's."""
