"""The dependencies that Gradle scripts declare in the usual ways. A script is a program, and is not run."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress

from toolrosella.adapters.java.maven import Artifact

_DECLARATION = re.compile(
    r"\b(api|implementation|compile(?:Only)?|runtime(?:Only)?|test(?:Implementation|Compile(?:Only)?))\b[ \t(]+"
    r"((?:[^\n]*,[ \t]*\n)*[^\n]*)"
)
_ASSIGNMENT = re.compile(r"""(?m)(\w+)[ \t]*[=:][ \t]*(?:["']([^"'\n]*)["']|([\w.+-]+)[ \t]*$)""")
_COORDINATES = re.compile(r"""["']([\w.-]+):([\w.-]+)(?::([^"':@]*))?(?::([\w-]+))?(?:@\w+)?["']""")


def variables(text: str) -> dict[str, str]:
    return {name: quoted or bare for name, quoted, bare in reversed(_ASSIGNMENT.findall(text))}


def dependencies(script: str, known: dict[str, str], catalog: str) -> Iterator[Artifact]:
    """`known` are variables from the project's other files, and `catalog` the text of libs.versions.toml."""
    script = re.sub(r"(?m)^\s*//.*", "", script)
    known = known | variables(script)
    libraries = _libraries(catalog)
    for configuration, rest in _DECLARATION.findall(script):
        scope = "test" if configuration.startswith("test") else ""
        rest = re.sub(r"\$\{?(?:\w+\.)*(\w+)\}?", lambda name: known.get(name[1], ""), rest)
        scope = "import" if "latform(" in rest else scope
        for alias in re.findall(r"\blibs\.([\w.]+)", rest):
            rest += "".join(f" '{each}'" for each in libraries.get(alias, ()))
        for group, name, version, classifier in _COORDINATES.findall(rest):
            yield Artifact(group, name, version, scope, classifier)
        named = {
            key: text or known.get(bare, "")
            for key, text, bare in re.findall(r"""(\w+)\s*[:=]\s*(?:["']([^"']*)|(\w+))""", rest)
        }
        if "group" in named and "name" in named:
            yield Artifact(named["group"], named["name"], named.get("version", ""), scope, named.get("classifier", ""))


def _libraries(catalog: str) -> dict[str, list[str]]:
    """Coordinates by the name that follows `libs.`."""
    found: dict[str, list[str]] = {}
    with suppress(tomllib.TOMLDecodeError, AttributeError, KeyError, TypeError):
        tables = tomllib.loads(catalog)
        for alias, entry in tables.get("libraries", {}).items():
            if isinstance(entry, dict):
                version = entry.get("version", "")
                version = (
                    tables["versions"][version["ref"]] if isinstance(version, dict) and "ref" in version else version
                )
                module = entry.get("module") or f"{entry['group']}:{entry['name']}"
                entry = f"{module}:{version if isinstance(version, str) else ''}"
            found[_dotted(alias)] = [entry]
        for alias, members in tables.get("bundles", {}).items():
            found[f"bundles.{_dotted(alias)}"] = [each for member in members for each in found[_dotted(member)]]
    return found


def _dotted(alias: str) -> str:
    return re.sub(r"[-_]", ".", alias)
