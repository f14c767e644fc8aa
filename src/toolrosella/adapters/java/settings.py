"""The Maven repositories that the user has chosen."""

import os
import re
from pathlib import Path
from urllib.parse import quote
from xml.etree.ElementTree import Element

from toolrosella.adapters.java.maven import parsed
from toolrosella.errors import UsageError
from toolrosella.text import decode_text

CENTRAL = "https://repo.maven.apache.org/maven2"
SYSTEM = "file:///usr/share/maven-repo"  # Debian's and Ubuntu's Java packages


def addresses() -> list[str]:
    """Those in TOOLROSELLA_MAVEN; else the user's own repository, Maven Central or its mirror, and the system's."""
    if chosen := os.environ.get("TOOLROSELLA_MAVEN", "").split():
        return chosen
    settings = _read(Path.home() / ".m2/settings.xml")
    own = Path.home() / (_text(settings, "localRepository") or ".m2/repository")
    return [own.as_uri(), _mirror(settings) or CENTRAL, SYSTEM]


def _read(file: Path) -> Element:
    try:
        return parsed(decode_text(file.read_bytes()))
    except OSError:
        return Element("settings")
    except ValueError as error:
        raise UsageError(f"Cannot read {file}: {error}.", "Mend that file.") from None


def _mirror(settings: Element) -> str:
    """As in Maven, one that names Central alone comes before the first whose pattern takes it in."""
    for mirror in sorted(settings.findall("mirrors/mirror"), key=lambda each: _text(each, "mirrorOf") != "central"):
        mirrored = set(_text(mirror, "mirrorOf").replace(",", " ").split())
        if mirrored & {"central", "*", "external:*"} and "!central" not in mirrored:
            servers = [each for each in settings.findall("servers/server") if _text(each, "id") == _text(mirror, "id")]
            login = ":".join(
                quote(_text(each, part), safe="") for each in servers[:1] for part in ("username", "password")
            )
            return _text(mirror, "url").replace("://", f"://{login}@" if login.strip(":") else "://", 1)
    return ""


def _text(element: Element, name: str) -> str:
    text = element.findtext(name, "").strip().replace("${user.home}", str(Path.home()))
    return re.sub(r"\$\{env\.(\w+)\}", lambda variable: os.environ.get(variable[1], ""), text)
