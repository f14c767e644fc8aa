"""Where the user's uv or pip gets packages.

Variables come before files, and uv before pip. Files in the working directory are not read, since it may be the
repository that is being converted.
"""

import configparser
import os
import re
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from toolrosella.errors import UsageError
from toolrosella.text import decode_text

PYPI = "https://pypi.org/simple"
SYSTEM_ROOTS = "/etc/ssl" if sys.platform == "darwin" else "/etc/ssl/certs"
_BUNDLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "CONDA_SSL_VERIFY")
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")


@dataclass(frozen=True)
class Indexes:
    """Addresses may hold credentials, so they go to downloads alone: never to a build, a log or a lock."""

    default: str = ""
    extra: tuple[str, ...] = ()  # asked before the default, as uv does
    find_links: tuple[str, ...] = ()  # folders or pages of archives
    no_index: bool = False
    certificates: str = ""
    insecure_hosts: tuple[str, ...] = ()

    @property
    def urls(self) -> tuple[str, ...]:
        return () if self.no_index else (*self.extra, self.default)

    def trust_variables(self) -> dict[str, str]:
        """For programs that know only OpenSSL's variables. As in pip, the user's file adds to the system's roots."""
        if not self.certificates or self.certificates == _located(os.environ.get("SSL_CERT_FILE", "")):
            return {}
        return {"SSL_CERT_FILE": self.certificates, "SSL_CERT_DIR": os.environ.get("SSL_CERT_DIR") or SYSTEM_ROOTS}


def configured() -> Indexes:
    layers = [_uv_variables(), _pip_variables(), *map(_uv_file, _uv_files()), *map(_pip_file, _pip_files())]

    def first(name: str) -> Any:
        return next((value for layer in layers if (value := getattr(layer, name))), getattr(Indexes, name))

    bundles = [*(layer.certificates for layer in layers), *(os.environ.get(name, "") for name in _BUNDLES)]
    return Indexes(
        default=_located(first("default") or PYPI),
        extra=tuple(map(_located, first("extra"))),
        find_links=tuple(place for place in map(_located, first("find_links")) if _may_exist(place)),
        no_index=first("no_index"),
        certificates=next(filter(os.path.isfile, map(_located, filter(None, bundles))), ""),
        insecure_hosts=first("insecure_hosts"),
    )


def without_credentials(text: str) -> str:
    """Any text, with the user and password removed from each address in it."""
    return _CREDENTIALS.sub("", text)


def _located(place: str) -> str:
    return place.rstrip("/") if "://" in place else os.path.abspath(os.path.expanduser(place))


def _may_exist(place: str) -> bool:
    return "://" in place or os.path.exists(place)


def _is_true(value: str) -> bool:
    return value.lower() in {"1", "true", "yes", "on"}


def _uv_variables() -> Indexes:
    def listed(*names: str) -> tuple[str, ...]:
        entries = " ".join(os.environ.get(name, "") for name in names).split()
        named = (re.fullmatch(r"(?:([\w.-]+)=)?(.*)", entry) for entry in entries)
        return tuple(_with_login(match[2], match[1] or "") for match in named if match)

    return Indexes(
        default=next(iter(listed("UV_DEFAULT_INDEX", "UV_INDEX_URL")), ""),
        extra=listed("UV_INDEX", "UV_EXTRA_INDEX_URL"),
        find_links=tuple(filter(None, os.environ.get("UV_FIND_LINKS", "").split(","))),
        certificates=os.environ.get("SSL_CERT_FILE", ""),
        insecure_hosts=listed("UV_INSECURE_HOST"),
    )


def _with_login(url: str, name: str) -> str:
    """uv keeps the credentials of a named index in variables."""
    prefix = "UV_INDEX_" + re.sub(r"\W", "_", name.upper())
    user, password = (quote(os.environ.get(f"{prefix}_{part}", ""), safe="") for part in ("USERNAME", "PASSWORD"))
    return without_credentials(url).replace("://", f"://{user}:{password}@", 1) if user or password else url


def _uv_files() -> list[Path]:
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        return [Path(chosen)]
    folders = [] if _is_true(os.environ.get("UV_NO_CONFIG", "")) else [_user_folder(), *_system_folders(), Path("/etc")]
    return [folder / "uv/uv.toml" for folder in folders]


def _uv_file(path: Path) -> Indexes:
    try:
        document = tomllib.loads(_text_of(path))
        settings = document | document.get("pip", {})
        indexes = [index for index in settings.get("index", []) if not index.get("explicit")]
        urls = [(_with_login(index["url"], index.get("name", "")), index.get("default")) for index in indexes]
        return Indexes(
            default=next((url for url, default in urls if default), settings.get("index-url", "")),
            extra=(*(url for url, default in urls if not default), *settings.get("extra-index-url", [])),
            find_links=tuple(settings.get("find-links", [])),
            no_index=bool(settings.get("no-index")),
            insecure_hosts=tuple(settings.get("allow-insecure-host", [])),
        )
    except (tomllib.TOMLDecodeError, KeyError, TypeError, AttributeError) as error:
        raise UsageError(f"Cannot read the index settings in {path}: {error}.", "Mend that file.") from None


def _pip_variables() -> Indexes:
    names = [name for name in os.environ if name.startswith("PIP_")]
    return _pip_settings({name.removeprefix("PIP_"): os.environ[name] for name in names})


def _pip_files() -> list[Path]:
    chosen = os.environ.get("PIP_CONFIG_FILE", "")
    if chosen == os.devnull:
        return []
    home = Path(os.path.expanduser("~"))
    user = [home / "Library/Application Support/pip", _user_folder() / "pip", home / ".pip"]
    folders = [Path(sys.prefix), *user, Path("/etc"), *(folder / "pip" for folder in _system_folders())]
    return [*([Path(chosen)] if chosen else []), *(folder / "pip.conf" for folder in folders)]


def _pip_file(path: Path) -> Indexes:
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(_text_of(path))
    except configparser.Error:
        # The parser's own message quotes the line, which may hold a password.
        raise UsageError(f"Cannot read the index settings in {path}.", "Check it with `pip config list`.") from None
    sections = [section for section in ("global", "install") if parser.has_section(section)]
    return _pip_settings({name: value for section in sections for name, value in parser.items(section)})


def _pip_settings(given: dict[str, str]) -> Indexes:
    settings = {name.lower().replace("_", "-"): value for name, value in given.items()}
    return Indexes(
        default=settings.get("index-url", "").strip(),
        extra=tuple(settings.get("extra-index-url", "").split()),
        find_links=tuple(settings.get("find-links", "").split()),
        no_index=_is_true(settings.get("no-index", "")),
        certificates=settings.get("cert", ""),
        insecure_hosts=tuple(settings.get("trusted-host", "").split()),
    )


def _user_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"))


def _system_folders() -> list[Path]:
    return [Path(folder) for folder in (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")]


def _text_of(path: Path) -> str:
    try:
        return decode_text(path.read_bytes())
    except OSError:
        return ""
