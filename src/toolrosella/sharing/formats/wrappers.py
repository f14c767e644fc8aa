"""What Docker, MCPB and Agent Skills each want around a bundle."""

import json
import re
import zipfile
from pathlib import Path

import msgspec
import yaml

from toolrosella.convert.readme import showcase
from toolrosella.sharing.bundles.index import sha256_of
from toolrosella.sharing.bundles.texts import filled, one_line, slug
from toolrosella.sharing.bundles.wheel import WHEEL_FILE
from toolrosella.sharing.formats.extension import LISTING_FILE, ListedTools
from toolrosella.toolkit.model import JsonObject, Manifest, Tool


def docker(manifest: Manifest, bundle: Path, wheel: bytes, folder: Path) -> None:
    """A build context."""
    folder.mkdir()
    (folder / "Dockerfile").write_text(filled("Dockerfile", manifest), encoding="utf-8")
    (folder / WHEEL_FILE).write_bytes(wheel)
    bundle.rename(folder / bundle.name)


def mcpb(manifest: Manifest, bundle: Path, wheel: bytes, file: Path) -> None:
    """Of the type `uv`, since compiled scientific packages cannot be packed for every machine."""
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("manifest.json", json.dumps(_mcpb_manifest(manifest), indent=2))
        archive.writestr("pyproject.toml", filled("pyproject.toml", manifest))
        archive.writestr("server.py", filled("server.py", manifest))
        archive.writestr(LISTING_FILE, msgspec.json.encode(_listing(manifest, bundle)))
        archive.writestr("README.md", filled("credit.md", manifest))
        archive.writestr(WHEEL_FILE, wheel)
        archive.write(bundle, bundle.name)


def skill(manifest: Manifest, bundle: Path, wheel: bytes, folder: Path) -> None:
    """A skill has the name of its folder."""
    uses = ", ".join(tool.name.replace("_", " ") for tool in manifest.tools[:12] if tool.listed)
    front = {
        "name": folder.name,
        "description": _for_front_matter(f"{_summary(manifest)} Use it to compute with {manifest.name}: {uses}.", 1000),
        "compatibility": "Needs Linux, Python 3.11 or later, a shell, and access to PyPI and conda-forge to set up.",
    }
    if manifest.license:
        front["license"] = _for_front_matter(manifest.license, 200)
    front_matter = yaml.safe_dump(front, sort_keys=False, allow_unicode=True, width=10_000)
    for part in ("assets", "references"):
        (folder / part).mkdir(parents=True)
    text = filled("SKILL.md", manifest, front_matter=front_matter, showcase=showcase(manifest))
    (folder / "SKILL.md").write_text(text, encoding="utf-8")
    (folder / "references" / "tools.md").write_text(filled("tools.md", manifest), encoding="utf-8")
    (folder / "assets" / WHEEL_FILE).write_bytes(wheel)
    bundle.rename(folder / "assets" / bundle.name)


def _listing(manifest: Manifest, bundle: Path) -> ListedTools:
    shown = ("name", "target", "kind", "worker", "description", "input_schema", "status", "renamed", "effects")
    listed = (tool for tool in manifest.tools if tool.listed and tool.status != "failed")
    return ListedTools(
        name=manifest.name,
        slug=slug(manifest.name),
        summary=_summary(manifest),
        bundle=bundle.name,
        checksum=sha256_of(bundle)[:16],
        tools=[Tool(**{key: getattr(tool, key) for key in shown}) for tool in listed],
    )


def _mcpb_manifest(manifest: Manifest) -> JsonObject:
    numbers = [str(int(part)) for part in re.findall(r"\d+", re.split(r"[^\d.]", manifest.source.version)[0])]
    arguments = ["run", "--directory", "${__dirname}", "server.py", "${user_config.folders}"]
    folders = {"type": "directory", "title": "Data folders", "description": "The folders that tools may read."}
    return {
        "manifest_version": "0.4",
        "name": slug(manifest.name),
        "display_name": manifest.name,
        "version": ".".join([*numbers, "0", "0", "0"][:3]),
        "description": _summary(manifest),
        "author": {"name": f"The authors of {manifest.source.name}, packed by ToolRosella"},
        "server": {"type": "uv", "entry_point": "server.py", "mcp_config": {"command": "uv", "args": arguments}},
        "user_config": {"folders": folders | {"multiple": True, "required": False, "default": []}},
        "tools": [
            {"name": tool.name, "description": one_line(tool.description.partition("\n")[0])}
            for tool in manifest.tools
            if tool.listed
        ],
        "tools_generated": True,
        "compatibility": {"platforms": ["linux", "darwin"]},  # no `runtimes`: uv brings its own Python
    } | ({"license": one_line(manifest.license, 200)} if manifest.license else {})


def _summary(manifest: Manifest) -> str:
    return one_line(f"Tools made from {manifest.name}. {manifest.summary}", 400)


def _for_front_matter(text: str, limit: int) -> str:
    """Readers split a skill at the first three hyphens, and some refuse tags."""
    return re.sub(r"-{3,}", "-", re.sub("[<>]", "", one_line(text, limit)))
