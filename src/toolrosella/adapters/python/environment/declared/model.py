"""What a repository's files say that it needs."""

import re
from dataclasses import dataclass, field

from packaging.requirements import Requirement

from toolrosella.repository.packaging.project import Packaging


@dataclass
class Declared(Packaging):
    listed: list[Requirement] = field(default_factory=list)  # by a requirements file, Pipfile or environment.yml
    conda: dict[str, str] = field(default_factory=dict)  # name -> spec, of conda packages that PyPI may lack
    locked: dict[str, str] = field(default_factory=dict)  # name -> version
    siblings: list[str] = field(default_factory=list)  # the repository's other distributions
    python: str = ""  # the interpreter that the authors name, such as "3.8"
    variables: dict[str, str] = field(default_factory=dict)  # set where the code is deployed
    other_variables: dict[str, str] = field(default_factory=dict)  # set in CI or the README

    def everything(self) -> list[Requirement]:
        """The most binding first."""
        extras = [requirement for group in self.extras.values() for requirement in group]
        return [*self.required, *self.listed, *extras, *self.mentioned]

    def names_python(self, text: object) -> None:
        if not self.python and (match := re.match(r"\D{0,12}(3\.\d+)", str(text))):
            self.python = match[1]
