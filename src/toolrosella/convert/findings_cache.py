"""What a conversion learnt, kept for `teach` and `prove`. It is no part of the stored format."""

import gzip
import shutil
import zlib

import msgspec
from msgspec.structs import replace

from toolrosella import __version__
from toolrosella.convert.analyze import analyze
from toolrosella.convert.budget import BACKSTOP
from toolrosella.convert.environment import restore
from toolrosella.convert.observe import observe
from toolrosella.convert.purpose import with_purpose
from toolrosella.convert.run.compare import condensed
from toolrosella.errors import ToolRosellaError
from toolrosella.evidence.model import Findings, Observation
from toolrosella.evidence.schedule import Scope
from toolrosella.integrity import copy_source_stamps
from toolrosella.packages.downloads import kept
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.folder import CARRIED_FILES, CARRIED_FOLDERS, Toolkit, write_bytes
from toolrosella.toolkit.hints import Hints


def keep_findings(toolkit: Toolkit, findings: list[Findings]) -> None:
    kept = [replace(found, observation=_condensed(found.observation), release=__version__) for found in findings]
    write_bytes(toolkit.findings_file, gzip.compress(msgspec.json.encode(kept), compresslevel=1))


def cached_findings(toolkit: Toolkit) -> list[Findings]:
    """Empty if they are absent, or of another release."""
    return [found for found in _readable(toolkit) if found.release == __version__]


def observations(toolkit: Toolkit) -> dict[str, Observation]:
    """For each language that was built. Any release's will do, since a sample counts only once it is replayed."""
    known = {found.report.language: found.observation for found in _readable(toolkit)}
    return {spec.language: known.get(spec.language, Observation()) for spec in toolkit.manifest.workers.values()}


def carry_over(context: Context, earlier: Toolkit) -> None:
    """Give a new version the source, examples and locks of an earlier one."""
    old, new = earlier.folder, context.toolkit.folder
    for name in filter(lambda name: (old / name).is_dir(), CARRIED_FOLDERS):
        shutil.copytree(old / name, new / name, symlinks=True)
    copy_source_stamps(earlier, context.toolkit)
    for path in (path for pattern in CARRIED_FILES for path in old.glob(pattern)):
        (new / path.name).write_bytes(path.read_bytes().replace(bytes(old), bytes(new)))
    kept.carry_over(earlier, context.toolkit)


def relearnt(context: Context, hints: Hints, observed: dict[str, Observation]) -> list[Findings]:
    """Read the source and restore the environments of these languages. Evidence runs only where none is known."""
    reports = [report for report in analyze(context, hints) if report.language in observed]
    if not reports:
        raise ToolRosellaError("The toolkit holds no code that this release can build.", "Convert its source again.")
    findings = [replace(restore(context, each, hints), observation=observed[each.language]) for each in reports]
    return [
        found if found.observation.samples else observe(context, found, hints, Scope(BACKSTOP))
        for found in with_purpose(findings, hints)
    ]


def _readable(toolkit: Toolkit) -> list[Findings]:
    try:
        return msgspec.json.decode(gzip.decompress(toolkit.findings_file.read_bytes()), type=list[Findings])
    except (OSError, EOFError, zlib.error, msgspec.MsgspecError):
        return []


def _condensed(seen: Observation) -> Observation:
    return replace(
        seen, samples=[replace(each, expected=each.expected and condensed(each.expected)) for each in seen.samples]
    )
