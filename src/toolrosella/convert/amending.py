"""Opening a finished toolkit to add to its proofs, in the environment that is already there."""

import dataclasses
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

from msgspec.structs import replace

from toolrosella.convert.budget import DEFAULT_TIME_LIMIT
from toolrosella.convert.findings_cache import cached_findings, carry_over, observations, relearnt
from toolrosella.convert.finish import finish
from toolrosella.convert.passes import Pass
from toolrosella.errors import ToolRosellaError
from toolrosella.evidence.model import Findings
from toolrosella.integrity import damage, how_to_remake, seal
from toolrosella.packages.downloads.hosts import checked
from toolrosella.packages.downloads.terms import refuse_unless_enforced
from toolrosella.progress import Progress
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.store import Store, amendment_lock, in_use


@dataclass(frozen=True)
class Amendment:
    context: Context  # its toolkit is `earlier`, unless the environments had to be built again
    earlier: Toolkit
    findings: list[Findings]

    @property
    def has_other_packages(self) -> bool:
        """Then nothing that held before counts until it is replayed."""
        built = (found.environment.versions for found in self.findings if found.environment)
        return {name: at for versions in built for name, at in versions.items()} != self.earlier.manifest.versions

    def keep(self, amended: Pass, recipe_id: str = "") -> None:
        manifest = replace(amended.manifest, substitutes=self.earlier.manifest.substitutes)
        conversion = self.earlier.conversion()
        conversion = replace(conversion, failure=None if amended.working else conversion.failure).counting(manifest)
        finish(self.context.toolkit, dataclasses.replace(amended, manifest=manifest), conversion, recipe_id)


@contextmanager
def amending(
    store: Store,
    name: str,
    seconds: float,
    sandbox: bool,
    network: bool,
    hosts: Iterable[str],
    secrets: Iterable[str],
    progress: Progress,
) -> Iterator[Amendment]:
    """One at a time for each toolkit. Unless the block raises, it must call `keep`."""
    refuse_unless_enforced(hosts := checked(hosts), sandbox)
    name = store.open(name).folder.parent.name
    with amendment_lock(store.open(name)), store.scratch() as scratch:
        earlier = store.open(name)  # now that nothing else can change it
        if broken := damage(earlier):
            raise ToolRosellaError(broken, how_to_remake(earlier))
        findings, manifest = cached_findings(earlier), earlier.manifest
        deadline = time.monotonic() + seconds + (120 if findings else DEFAULT_TIME_LIMIT)
        # Findings are made again in a new version, as that builds the environments.
        with in_use(earlier), nullcontext(earlier) if findings else store.draft(name) as toolkit:
            terms = (scratch, store.cache, deadline, sandbox, network, tuple(secrets))
            context = Context(toolkit, manifest.source, *terms, progress=progress, given=manifest.given, hosts=hosts)
            if not findings:
                carry_over(context, earlier)
                findings = relearnt(context, earlier.hints(), observations(earlier))
            try:
                yield Amendment(context, earlier, findings)
            except BaseException:
                if toolkit is earlier:
                    seal(toolkit)  # each file is whole, so what was written before the interruption is no damage
                raise
            if toolkit is not earlier:
                store.publish(toolkit)
