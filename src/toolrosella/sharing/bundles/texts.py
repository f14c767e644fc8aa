"""The texts of exports, from the files in sharing/templates."""

import re
from functools import cache

import jinja2

from toolrosella.convert.readme import example_command
from toolrosella.sharing.bundles.index import SUFFIX, portable_source
from toolrosella.sharing.bundles.wheel import WHEEL_FILE
from toolrosella.text import clean
from toolrosella.toolkit.model import Manifest


def filled(template: str, manifest: Manifest, **more: object) -> str:
    source = portable_source(manifest.source)
    origin = source.spec if source == manifest.source else source.name
    return (
        _templates()
        .get_template(f"{template}.jinja")
        .render(
            manifest=manifest,
            name=manifest.name,
            slug=slug(manifest.name),
            origin=f"{origin} {source.commit[:12] or source.version}",
            counts=", ".join(f"{count} {status}" for status, count in manifest.counts().items() if count),
            bundle=manifest.name + SUFFIX,
            wheel=WHEEL_FILE,
            **more,
        )
    )


def slug(name: str) -> str:
    """A name that skills, images and extensions all accept."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower())[:64].strip("-")


def one_line(text: str, limit: int = 300) -> str:
    return " ".join(clean(text, limit).split())


def _prose(text: str, limit: int = 300) -> str:
    return one_line(text, limit).replace("<", "&lt;")


def _block(text: str) -> str:
    """Indented, since nothing inside can end such a block."""
    return "\n".join(f"    {line}" for line in clean(text, 5000).splitlines())


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("toolrosella.sharing"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters.update(line=one_line, prose=_prose, block=_block)
    templates.globals["example_command"] = example_command
    return templates
