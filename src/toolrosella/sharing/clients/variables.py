"""The variables that a server needs. Clients pass on few by themselves, and one started from a menu has no shell's."""

import os
import re
from dataclasses import dataclass

from toolrosella.runtime import Policy
from toolrosella.runtime.grants import saved_grants, with_all_grants
from toolrosella.sandbox.environment import CERTIFICATE_VARIABLES
from toolrosella.toolkit.model import Manifest
from toolrosella.toolkit.store import Store

_FOR_CALLS = re.compile(
    "|".join([*CERTIFICATE_VARIABLES, "(?i:(HTTPS?|ALL|NO)_PROXY)", "TOOLROSELLA_(SANDBOX|JOURNAL|CORES)"])
)
# The gateway also searches, downloads and builds.
_FOR_CONVERTING = re.compile(
    r"TOOLROSELLA_(?!TOKEN|HOME|CACHE)\w+|(GITHUB|GH)_TOKEN|NETRC|XDG_CONFIG_(HOME|DIRS)|JAVA_HOME"
    r"|CONDA_(CHANNEL_ALIAS|SSL_VERIFY)|SSL_CLIENT_CERT"
    r"|(PIP|UV)_(\w*INDEX\w*|FIND_LINKS|CONFIG_FILE|NO_CONFIG|CERT|(TRUSTED|INSECURE)_HOST)"
    r"|UV_(HTTP_\w+|NATIVE_TLS|SYSTEM_CERTS|OFFLINE|KEYRING_PROVIDER|TORCH_BACKEND|CREDENTIALS_DIR)"
)
# The beginnings of a model provider's variables, where they are not its name.
_PROVIDERS = {"google": "GOOGLE|GEMINI", "gemini": "GOOGLE|GEMINI", "qwen": "ALIBABA|DASHSCOPE", "bedrock": "AWS"}
_SECRET_NAME = re.compile(r"(?:^|_)(?:KEY|TOKEN|SECRET|PASSWORD|USERNAME|HEADERS)(?:_|$)")
# A login, a query or conda's /t/TOKEN in an address; and `$`, which clients would expand.
_UNFIT_TO_WRITE = re.compile(r"[@?$]|/t/")


@dataclass(frozen=True)
class Variables:
    settings: dict[str, str]
    secrets: list[str]  # only ever referred to, since clients' files get shared and committed


def variables_for(manifest: Manifest | None, policy: Policy, store: Store) -> Variables:
    """For one toolkit, or for the gateway."""
    granted = saved_grants(manifest, store).added_to(policy) if manifest else with_all_grants(policy, store)
    patterns = [_FOR_CALLS] if manifest else [_FOR_CALLS, _FOR_CONVERTING, *_for_the_model()]
    found = {name: value for name, value in os.environ.items() if value and any(p.fullmatch(name) for p in patterns)}
    hidden = (name for name in sorted(found) if is_secret_name(name) or _UNFIT_TO_WRITE.search(found[name]))
    secrets = list(dict.fromkeys([*granted.secrets, *hidden]))
    settings = {name: found[name] for name in sorted(found) if name not in secrets}
    return Variables(settings | store_variables(store), secrets)


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def store_variables(store: Store) -> dict[str, str]:
    is_moved = os.environ.get("TOOLROSELLA_HOME") or os.environ.get("XDG_DATA_HOME") or store != Store.default()
    env = {"TOOLROSELLA_HOME": str(store.root.absolute())} if is_moved else {}
    return env | ({"TOOLROSELLA_CACHE": str(store.cache)} if os.environ.get("TOOLROSELLA_CACHE") else {})


def _for_the_model() -> list[re.Pattern[str]]:
    provider = re.match(r"([a-z]+)[\w-]*:", os.environ.get("TOOLROSELLA_MODEL", "").strip())
    if not provider:
        return []
    return [re.compile(rf"({_PROVIDERS.get(provider[1], provider[1].upper())})_\w*(KEY|TOKEN|URL|REGION|PROFILE)\w*")]
