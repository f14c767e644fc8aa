"""What a secret file is. No conversion copies one, and no tool reads one in a granted folder."""

import os
import re

_NAME = re.compile(
    r"\.env([._-](?!example|sample|template|dist).*|~)?|.+\.env|\.(envrc|flaskenv|netrc|pypirc|npmrc|Renviron)"
    r"|\.(git-credentials|pgpass|my\.cnf|s3cfg|boto|cdsapirc|httr-oauth|htpasswd|vault-token)|kaggle\.json"
    r"|\.(ssh|aws|azure|gnupg|kube|secrets)|id_(rsa|dsa|ecdsa|ed25519)(_sk)?|.+\.(p12|pfx|ppk)"
    r"|(\.?secrets?|\.?credentials|client_secret.*|service[-_]account.*)\.(json|toml|ya?ml)"
)
_KEY_SUFFIXES = (".pem", ".key")
_PRIVATE_KEY = re.compile(rb"PRIVATE KEY-----")
GIT_SETTINGS = "/.git/config"
_GIT_LOGIN = re.compile(rb"(?i)https?://[^/\s@]+@|extraheader|password")


def is_secret_name(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def may_be_secret(name: str) -> bool:
    return name.endswith(_KEY_SUFFIXES) or is_secret_name(name)


def is_secret(path: str) -> bool:
    """By its name or, since data and certificates share the suffixes of keys, by its first bytes."""
    name = os.path.basename(path)
    if is_secret_name(name):
        # People also call a virtual environment `.env`.
        return not (name.endswith(".env") and os.path.isdir(path))
    if path.endswith(GIT_SETTINGS):
        return _holds(path, _GIT_LOGIN)
    return name.endswith(_KEY_SUFFIXES) and _holds(path, _PRIVATE_KEY)


def _holds(path: str, pattern: re.Pattern[bytes]) -> bool:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            return pattern.search(file.read(1 << 16) or b"") is not None
    except OSError:
        return False
