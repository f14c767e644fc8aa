"""Write a toolkit in a portable form."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, get_args

from msgspec import field

from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.progress import Progress, quiet
from toolrosella.sharing.bundles.index import SUFFIX
from toolrosella.sharing.bundles.texts import slug
from toolrosella.sharing.bundles.wheel import own_wheel
from toolrosella.sharing.bundles.writing import write_bundle
from toolrosella.sharing.formats import wrappers
from toolrosella.sharing.toolset import open_tools
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import Record
from toolrosella.toolkit.store import Store, in_use

Format = Literal["bundle", "docker", "mcpb", "skill", "openai", "anthropic"]
_WRAPPERS = {"docker": wrappers.docker, "mcpb": wrappers.mcpb, "skill": wrappers.skill}


class Export(Record, kw_only=True, omit_defaults=False):
    name: str
    format: Format
    path: str
    license: str = ""
    data_files: list[str] = field(default_factory=list)  # in its bundle, to look over before it is passed on


def export(
    name: str,
    format: Format = "bundle",
    *,
    output: Path | str | None = None,
    force: bool = False,
    not_secret: Iterable[str] = (),
    store: Store | None = None,
    progress: Progress = quiet,
) -> Export:
    """Write the toolkit `name` to `output`, or into it if that is a folder. Only `force` replaces what is there."""
    if format not in get_args(Format):
        raise UsageError(f"There is no format {format!r}.", f"Choose from: {', '.join(get_args(Format))}.")
    store = store or Store.default()
    toolkit = store.open(name)
    manifest = toolkit.manifest
    path = _destination(output, manifest.name, format)
    if os.path.lexists(path) and not (force and path.is_dir() == (format in ("docker", "skill"))):
        raise ToolRosellaError(f"{path} exists.", "Replace it with --force, or choose another place with --output.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with in_use(toolkit), tempfile.TemporaryDirectory(prefix=".export-", dir=path.parent) as scratch:
        draft = Path(scratch, "draft", path.name)
        draft.parent.mkdir()
        data_files = _write(toolkit, format, draft, store, progress, list(not_secret))
        if path.is_dir():
            shutil.copytree(draft, path, dirs_exist_ok=True)  # what the user has added there stays
        else:
            draft.replace(path)
    return Export(name=manifest.name, format=format, path=str(path), license=manifest.license, data_files=data_files)


def _destination(output: Path | str | None, name: str, format: Format) -> Path:
    endings = {"bundle": SUFFIX, "docker": "-docker", "mcpb": ".mcpb"}
    usual = slug(name) if format == "skill" else name + endings.get(format, f".{format}.json")
    path = Path(os.path.abspath(Path(output or ".").expanduser()))
    is_earlier_export = (path / {"docker": "Dockerfile", "skill": "SKILL.md"}.get(format, "")).is_file()
    if (path.is_dir() and not (output and is_earlier_export)) or str(output).endswith("/"):
        return path / usual
    if format == "skill" and path.name != slug(path.name):
        raise UsageError(
            f"A skill's folder cannot be named {path.name!r}.", "Use lowercase letters, digits and hyphens."
        )
    return path


def _write(
    toolkit: Toolkit, format: Format, path: Path, store: Store, progress: Progress, not_secret: list[str]
) -> list[str]:
    if format == "openai" or format == "anthropic":
        with open_tools(toolkit.manifest.name, store=store) as tools:
            path.write_text(json.dumps(tools.schemas(format), indent=2) + "\n")
        return []
    wheel, bundle = own_wheel(), path.parent.with_name(toolkit.manifest.name + SUFFIX)
    contents = write_bundle(toolkit, bundle, wheel, progress, not_secret)
    if format == "bundle":
        bundle.rename(path)
    else:
        _WRAPPERS[format](toolkit.manifest, bundle, wheel, path)
    return contents.data_files
