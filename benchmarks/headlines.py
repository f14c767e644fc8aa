"""How many of the callables that a repository's docs put forward are verified, and listed, after a plain `convert`.

    python benchmarks/headlines.py [LABELS.json]

The labels give five paths for each toolkit's name. The toolkits are those in the store.
"""

import json
import sys
from pathlib import Path

from toolrosella.api import Store
from toolrosella.runtime.toolbox import MOST_LISTED


def tool_for(label, tools):
    """By any of its paths, or else by its own name: with its class's, if it is a method. A program, by a subcommand."""

    def own_name(path):
        *owners, name = path.split(".")
        return (owners[-1], name) if owners and owners[-1][0].isupper() and name[0].islower() else name

    exact = (tool for tool in tools if label in (tool.target, *tool.aliases))
    alike = (tool for tool in tools if own_name(label) in map(own_name, (tool.target, *tool.aliases)))
    subcommands = (tool for tool in tools if tool.target.startswith(f"{label} "))
    return next(exact, None) or next(subcommands, None) or next(alike, None)


def main():
    labels = json.loads(Path(sys.argv[1] if sys.argv[1:] else Path(__file__).with_suffix(".json")).read_text())
    store, verified, listed = Store.default(), 0, 0
    for name, paths in labels.items():
        tools = store.open(name).manifest.tools if store.find(name) else []
        served = [tool.target for tool in tools if tool.listed and tool.status != "failed"][:MOST_LISTED]
        for path in paths:
            tool = tool_for(path, [each for each in tools if each.kind != "chain"])
            is_verified, is_listed = bool(tool and tool.verified), bool(tool and tool.target in served)
            verified, listed = verified + is_verified, listed + is_listed
            if not (is_verified and is_listed):
                fate = (
                    f"{tool.status}, {'listed' if is_listed else 'not listed'}. {tool.reason[:150]}"
                    if tool
                    else "absent"
                )
                print(f"{name}: {path}: {fate}")
    total = sum(map(len, labels.values()))
    print(f"{verified} of {total} verified ({verified / total:.0%}), {listed} listed ({listed / total:.0%})")


if __name__ == "__main__":
    main()
