"""The libraries of the hint `with`, which share a toolkit's environment."""

import re
import shutil

from packaging.utils import canonicalize_name

from toolrosella.packages.failures import failure
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import Manifest


def offer_locks(earlier: Toolkit | None, toolkit: Toolkit, hints: Hints, content_id: str) -> None:
    """So that the versions which the receipts were proved on are kept, where the added libraries allow."""
    if earlier and hints.together_with and earlier.manifest.source.content_id == content_id:
        for lock in earlier.folder.glob("python*.lock.json"):
            shutil.copyfile(lock, toolkit.folder / lock.name)


def refuse_if_lacking(manifest: Manifest, hints: Hints) -> None:
    present = set(map(canonicalize_name, manifest.versions))
    names = {wanted: canonicalize_name(re.split(r"[^\w.-]", wanted)[0]) for wanted in hints.together_with}
    lacking = [wanted for wanted, name in names.items() if not {name, f"r-{name}"} & present]
    if lacking and manifest.workers:
        raise failure(
            "unresolvable",
            f"{', '.join(lacking)} could not be installed with {manifest.name}, so nothing was changed.",
            hint="Check the name on PyPI, or for R on CRAN or conda-forge. Only Python and R toolkits take libraries.",
        )
