"""How to use a toolkit: its README, and the lines that `convert` prints."""

import json
import os
import shlex
import sys

import msgspec

from toolrosella.text import clean
from toolrosella.toolkit.findings import Conversion
from toolrosella.toolkit.model import Manifest, Tool

_LONGEST_EXAMPLE = 400
_REASONS = 3


def example_command(name: str, tool: Tool) -> str:
    """A shell line that makes the tool's example call."""
    steps = tool.example or []
    if len(steps) == 1:
        return shlex.join(["toolrosella", "call", name, tool.name, "--args", json.dumps(steps[0].args)])
    return f"echo {shlex.quote(json.dumps(msgspec.to_builtins(steps)))} | toolrosella run {name} /dev/stdin"


def showcase(manifest: Manifest) -> Tool | None:
    """The best tool whose example is short enough to paste."""
    tools = [tool for tool in manifest.tools if tool.example and tool.does_work][:40]

    def awkwardness(tool: Tool) -> tuple[bool, ...]:
        needs_consent = tool.effects.network or bool(tool.effects.shell or tool.effects.evaluates)
        is_long = len(example_command(manifest.name, tool)) > _LONGEST_EXAMPLE
        return needs_consent, is_long, not tool.headline, len(tool.example or ()) > 1

    return min(tools, key=awkwardness, default=None)


def purpose_lines(manifest: Manifest) -> list[str]:
    """What the repository is for, whether that is proved, and the next step if it is not."""
    name, headline = manifest.name, manifest.headline
    lines = [manifest.warning, clean(" ".join(manifest.summary.split()), 300)]
    if proved := [tool.name for tool in headline if tool.verified]:
        lines.append(f"Its main tools that are proved: {', '.join(proved)}.")
    unproved = [tool for tool in headline if not tool.verified]
    lines += [f"Not proved: {tool.name} ({tool.status}). {clean(tool.reason, 250)}" for tool in unproved[:_REASONS]]
    if unproved[_REASONS:]:
        lines.append(f"Nor are: {', '.join(tool.name for tool in unproved[_REASONS:])}.")
    if untried := [tool.name for tool in unproved if tool.pending]:
        lines.append(f"Next: `toolrosella prove {name} {' '.join(untried)}` tries the rest of the evidence.")
    elif manifest.source.kind in ("pypi", "conda") and any(tool.status == "untested" for tool in unproved):
        lines.append('A release may leave out the docs and tests. Next: hint `evidence = "OWNER/REPOSITORY@TAG"`.')
    elif any(tool.status == "untested" for tool in unproved):
        lines.append(f"They can be called all the same. Next: `toolrosella teach {name} FILE` gives them an example.")
    elif pending := sum(tool.pending for tool in manifest.tools):
        lines.append(f"{pending} lesser tools have evidence that `toolrosella prove {name} --all` would try.")
    return [line for line in lines if line]


def client_config(name: str) -> str:
    entry: dict[str, object] = {"command": sys.executable, "args": ["-P", "-m", "toolrosella", "serve", name]}
    if home := os.environ.get("TOOLROSELLA_HOME"):
        entry["env"] = {"TOOLROSELLA_HOME": os.path.abspath(os.path.expanduser(home))}
    return json.dumps({"mcpServers": {name: entry}})


def readme(manifest: Manifest, conversion: Conversion) -> str:
    name, source = manifest.name, manifest.source
    counts = ", ".join(f"{count} {status}" for status, count in manifest.counts().items() if count)
    lines = [
        f"# {name}",
        manifest.warning,
        clean(manifest.summary, 1000),
        f"A ToolRosella toolkit made from `{source.spec}` {source.commit or source.version}. Its tools: {counts}.",
        "## Use",
        _block(f"toolrosella tools {name}\ntoolrosella serve {name}\ntoolrosella connect CLIENT {name}"),
        "## Listed tools",
        *(_section(name, tool) for tool in manifest.tools if tool.listed),
    ]
    about = {"Notes": "\n".join(conversion.notes), "Licence": manifest.license, "Citation": manifest.citation}
    lines += [f"## {title}\n\n{_block(clean(text, 5000))}" for title, text in about.items() if text]
    return "\n\n".join(filter(None, lines)) + "\n"


def _section(name: str, tool: Tool) -> str:
    summary = tool.description.partition("\n")[0].replace("<", "&lt;")
    text = f"### {tool.name}\n\n`{tool.target}`, {tool.status}. {summary}"
    command = example_command(name, tool) if tool.example else ""
    return f"{text}\n\n{_block(command)}" if 0 < len(command) <= 5 * _LONGEST_EXAMPLE else text


def _block(text: str) -> str:
    """Indented, since nothing inside can end such a block."""
    return "\n".join(f"    {line}" for line in text.splitlines())
