"""The files that a compiled program opens by fixed names, as parameters."""

import posixpath
import re

from toolrosella.evidence.program import Argument, distinctly_named, identifier
from toolrosella.repository.files import RepositoryFiles
from toolrosella.repository.names import looks_like_output

MAX_PLACED = 8

STRING = re.compile(r"""["']([\w./+-]{3,200})["']""")
_OPENS_TO_READ = re.compile(
    r"""fopen\s*\(\s*"([\w./-]+)"\s*,\s*"r|ifstream\s+\w+\s*[({]\s*"([\w./-]+)"|"""
    r"""new (?:FileInputStream|FileReader|Scanner(?=\(new))\((?:new File\()?"([\w./-]+)"|"""
    r"""open\s*\((?=[^\n]*(?:old|read)["'])[^\n]*?file\s*=\s*["']([\w./-]+)["']""",
    re.I,
)
_OPENS_TO_WRITE = re.compile(
    r""""([\w./-]+)"\s*,\s*"[wa]|(?:ofstream|draw|print|write|save)\w*\s*\w*\([^\n]*?"([\w./-]+)"\)"""
)
_APPENDED = re.compile(r"""//\s*["']([\w-]+\.\w+)["']""")
_NAMED_IN_SETTINGS = re.compile(r"""["']([\w./-]*\w\.[A-Za-z]\w*)["']""")
_SETTINGS_FILE = re.compile(r"(?i)[\w.-]+\.(?:in|inp|input|nml|namelist|par|params?|cfg|conf|ini|ya?ml|ctl)")
_SETTINGS_BYTES = 20_000


def placed_files(text: str, folder: str | None, repository: RepositoryFiles) -> list[Argument]:
    """The files that a program opens by a fixed name. Those that the repository has are the default."""
    written = {name for groups in _OPENS_TO_WRITE.findall(text) for name in groups}
    names = ["".join(groups) for groups in _OPENS_TO_READ.findall(text)]
    paths = {name: posixpath.normpath(posixpath.join(folder or "", name)) for name in [*names, *STRING.findall(text)]}
    present = [name for name, path in paths.items() if path in repository.data_files and not looks_like_output(name)]
    texts = (repository.text(paths[name], _SETTINGS_BYTES) for name in present if name in names)
    in_settings = [name for each in texts for name in _NAMED_IN_SETTINGS.findall(each) if not looks_like_output(name)]
    # Its authors keep such a file in the folder of each example.
    elsewhere = [name for name in paths if _SETTINGS_FILE.fullmatch(name) and name in repository.by_name]
    found = [*present, *names, *in_settings, *_joined(text), *elsewhere]
    inputs = [name for name in dict.fromkeys(found) if name not in written]
    arguments = [
        Argument(
            name=identifier(posixpath.basename(name)),
            role="placed",
            metavar=name,
            help=f"A file for the program to read as {name}" + (", in place of its own." if name in present else "."),
        )
        for name in inputs
        if not name.startswith("/") and ".." not in name
    ]
    return distinctly_named(arguments[:MAX_PLACED])


def _joined(text: str) -> list[str]:
    """The names that Fortran puts together, as `folder // "grid.dat"`, if the code has but one folder's name."""
    folders = {name for name in STRING.findall(text) if name.endswith("/")}
    return [folder + name for folder in folders for name in _APPENDED.findall(text)] if len(folders) == 1 else []
