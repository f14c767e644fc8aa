"""Standing grants, saved for one toolkit. They lie in the store, where no tool can reach them."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec
from msgspec import Struct, field

from toolrosella.errors import ToolRosellaError
from toolrosella.runtime.policy import Policy
from toolrosella.toolkit.folder import write_json
from toolrosella.toolkit.model import Manifest
from toolrosella.toolkit.store import Store


class Grants(Struct, kw_only=True):
    source: str = ""  # the key of the source, so that another repository under the same name inherits nothing
    read: list[str] = field(default_factory=list)
    write: list[str] = field(default_factory=list)
    allow: list[str] = field(default_factory=list)
    secrets: list[str] = field(default_factory=list)
    hosts: list[str] = field(default_factory=list)

    def added_to(self, policy: Policy) -> Policy:
        """A saved folder that has since gone is left out."""
        return replace(
            policy,
            read=(*policy.read, *filter(Path.exists, map(Path, self.read))),
            write=(*policy.write, *filter(Path.exists, map(Path, self.write))),
            allow=frozenset({*policy.allow, *self.allow}),
            secrets=tuple(dict.fromkeys([*policy.secrets, *self.secrets])),
            hosts=(*policy.hosts, *self.hosts),
        )


def saved_grants(manifest: Manifest, store: Store) -> Grants:
    path = _file(manifest, store)
    try:
        grants = msgspec.json.decode(path.read_bytes(), type=Grants)
    except FileNotFoundError:
        grants = Grants()
    except msgspec.MsgspecError as error:
        raise ToolRosellaError(
            f"Cannot read {path}: {error}.", f"Start again with `toolrosella grant {manifest.name} --clear`."
        ) from None
    return grants if grants.source == manifest.source.key else Grants(source=manifest.source.key)


def with_all_grants(policy: Policy, store: Store) -> Policy:
    """The most that a call to any toolkit is granted. A toolkit whose grants cannot be read is not served."""
    for path in (store.own / "grants").glob("*.json"):
        with suppress(OSError, msgspec.MsgspecError, ToolRosellaError):
            policy = msgspec.json.decode(path.read_bytes(), type=Grants).added_to(policy)
    return policy


def grant(name: str, policy: Policy | None = None, *, clear: bool = False, store: Store | None = None) -> Grants:
    """Save the folders, hosts, risks and secret names of `policy` for a toolkit, and return all that it is granted."""
    store = store or Store.default()
    manifest = store.open(name).manifest
    path = _file(manifest, store)
    if clear:
        path.unlink(missing_ok=True)
    before = saved_grants(manifest, store)
    joined = policy or Policy()
    after = Grants(
        source=before.source,
        read=sorted({*before.read, *map(str, joined.read)}),
        write=sorted({*before.write, *map(str, joined.write)}),
        allow=sorted({*before.allow, *joined.allow, *(["network"] if joined.network else [])}),
        secrets=sorted({*before.secrets, *joined.secrets}),
        hosts=sorted({*before.hosts, *joined.hosts}),
    )
    if after != before:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        write_json(path, after)
    return after


def _file(manifest: Manifest, store: Store) -> Path:
    return store.own / "grants" / f"{manifest.name}.json"
