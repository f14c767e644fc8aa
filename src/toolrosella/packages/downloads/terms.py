"""What a sandbox is given for downloads, in a conversion and in a call."""

import os
from collections.abc import Collection
from typing import Any

from toolrosella import sandbox
from toolrosella.errors import UsageError
from toolrosella.packages.downloads import kept
from toolrosella.packages.downloads.hosts import as_flags, is_worth_offering, spelled
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.folder import Toolkit


def refuse_unless_enforced(hosts: Collection[str], is_sandboxed: bool) -> None:
    if hosts and not (is_sandboxed and sandbox.can_trap()):
        cause = "this system does not let the sandbox watch connections" if is_sandboxed else "there is no sandbox"
        raise UsageError(
            f"Code cannot be held to {', '.join(hosts)}, since {cause}.",
            "Leave out --host. To allow every host, give --network.",
        )


def proxy_for(
    toolkit: Toolkit, hosts: tuple[str, ...], is_sandboxed: bool, keeps: bool = False, secrets: Collection[str] = ()
) -> sandbox.Proxy | None:
    """None where there is nothing that it could give."""
    refuse_unless_enforced(hosts, is_sandboxed)
    served = [*hosts, *kept.downloads_of(toolkit).hosts]
    if not served or not is_sandboxed or not sandbox.can_trap():
        return None
    from toolrosella.packages.downloads import certificates, proxy

    gate = proxy.Gate(toolkit, hosts, keeps, tuple(filter(None, map(os.environ.get, secrets))))
    takes_loopback = any(host.startswith(("127.", "localhost", "[::1]")) for host in served)
    return sandbox.Proxy(gate.serve, certificates.authority(), takes_loopback)


def for_evidence(context: Context) -> dict[str, Any]:
    """Fields of a Confinement."""
    if context.network or not context.sandbox or not sandbox.can_trap():
        return {}

    def note(name: str) -> None:
        if (host := spelled(name)) and host not in context.hosts and is_worth_offering(host):
            kept.note_refusal(context.toolkit, host)

    return {"proxy": proxy_for(context.toolkit, context.hosts, True, True, context.secrets), "notes_lookup": note}


def hosts_to_offer(toolkit: Toolkit) -> list[str]:
    return [host for host, why in kept.downloads_of(toolkit).refused.items() if not why and is_worth_offering(host)]


def notes_on(toolkit: Toolkit) -> list[str]:
    record = kept.downloads_of(toolkit)
    notes = [f"{host} {why}." for host, why in record.refused.items() if why]
    if asked := hosts_to_offer(toolkit):
        notes.append(f"Its examples asked for hosts that were refused. To allow just those, add {as_flags(asked)}.")
    if sizes := {each.sha256: each.size for each in record.kept if each.sha256}:
        size = sum(sizes.values()) / 1e6
        notes.append(
            f"It keeps {len(sizes)} downloads ({size:,.1f} MB) from {', '.join(record.hosts)}, pinned by hash."
        )
    return notes
