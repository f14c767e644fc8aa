"""ToolRosella's own wheel, made from the installed package, since no index has it and a checkout may be gone."""

import base64
import csv
import hashlib
import io
import re
import tomllib
import zipfile
from importlib.metadata import distribution

from toolrosella import __version__
from toolrosella.toolkit.folder import PACKAGE

WHEEL_FILE = f"toolrosella-{__version__}-py3-none-any.whl"
_INFO = f"toolrosella-{__version__}.dist-info"
_WHEEL = "Wheel-Version: 1.0\nGenerator: toolrosella\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def own_wheel() -> bytes:
    paths = (path for path in sorted(PACKAGE.rglob("*")) if path.is_file() and "__pycache__" not in path.parts)
    files = {f"toolrosella/{path.relative_to(PACKAGE)}": path.read_bytes() for path in paths}
    installed = distribution("toolrosella")
    for name in ("METADATA", "entry_points.txt", "licenses/LICENSE"):
        if text := installed.read_text(name):
            files[f"{_INFO}/{name}"] = text.encode()
    files[f"{_INFO}/METADATA"] = _up_to_date(files[f"{_INFO}/METADATA"].decode()).encode()
    files[f"{_INFO}/WHEEL"] = _WHEEL.encode()
    files[f"{_INFO}/RECORD"] = _record(files)
    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return wheel.getvalue()


def _up_to_date(metadata: str) -> str:
    """An editable install keeps the dependencies of the day it was made, while its code moves on."""
    settings = PACKAGE.parents[1] / "pyproject.toml"
    project = tomllib.loads(settings.read_text("utf-8")).get("project", {}) if settings.is_file() else {}
    if project.get("name") != "toolrosella":
        return metadata
    head, _, readme = metadata.partition("\n\n")
    kept = [
        line for line in head.splitlines() if not re.fullmatch(r"Version: .*|Requires-Dist: (?!.*extra ==).*", line)
    ]
    current = [f"Version: {__version__}", *(f"Requires-Dist: {each}" for each in project["dependencies"])]
    return "\n".join([*kept, *current, "", readme])


def _record(files: dict[str, bytes]) -> bytes:
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
        rows.writerow([name, f"sha256={digest}", len(content)])
    rows.writerow([f"{_INFO}/RECORD", "", ""])
    return text.getvalue().encode()
