"""The finish stage: write the toolkit's files. The manifest comes last, so a reader never meets half a change."""

import re
from datetime import UTC, datetime

import msgspec
from msgspec.structs import replace

from toolrosella.convert.curation import curated
from toolrosella.convert.findings_cache import keep_findings
from toolrosella.convert.passes import Pass
from toolrosella.convert.readme import readme
from toolrosella.evidence.model import best_fates
from toolrosella.integrity import seal
from toolrosella.repository.patching import BEFORE
from toolrosella.toolkit.findings import Conversion
from toolrosella.toolkit.folder import Toolkit, write_bytes, write_json
from toolrosella.toolkit.hints import hints_as_toml
from toolrosella.toolkit.migration import with_authors_spelled
from toolrosella.toolkit.store import remove_tree


def finish(toolkit: Toolkit, best: Pass, conversion: Conversion, recipe_id: str) -> None:
    manifest = replace(best.manifest, recipe_id=recipe_id, created=datetime.now(UTC).isoformat(timespec="seconds"))
    manifest = curated(with_authors_spelled(manifest, (toolkit.files, toolkit.source)), best.hints)
    conversion = conversion.counting(manifest)
    waiting = {tool.key for tool in manifest.all_tools if tool.pending and not tool.tried}
    samples = (sample for found in best.findings for sample in found.observation.samples)
    unreplayed = [each.steps for each in samples if (each.identity or each.target) in waiting]
    _drop_unused_examples(toolkit, msgspec.json.encode([best.receipts, unreplayed]))
    remove_tree(toolkit.folder / BEFORE)
    keep_findings(toolkit, best.findings)
    if not toolkit.hints_file.exists() or toolkit.hints() != best.hints:  # or the user's comments would go
        write_bytes(toolkit.hints_file, hints_as_toml(best.hints).encode())
    write_bytes(toolkit.folder / "README.md", readme(manifest, conversion).encode())
    write_json(toolkit.code_report_file, best.reports)
    write_json(toolkit.receipts_file, best.receipts)
    write_json(toolkit.statements_file, best_fates(found.observation.statements for found in best.findings))
    write_json(toolkit.conversion_file, conversion)
    write_json(toolkit.manifest_file, manifest)
    seal(toolkit)


def _drop_unused_examples(toolkit: Toolkit, steps: bytes) -> None:
    used = {name.decode() for name in re.findall(rb"examples/(\w+)", steps)}
    for folder in toolkit.files.glob("examples/*"):
        if folder.name not in used:
            remove_tree(folder)
