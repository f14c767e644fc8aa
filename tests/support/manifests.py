"""Toolkits that are only a manifest, for tests of finding."""

from toolrosella.toolkit.folder import write_json
from toolrosella.toolkit.model import FORMAT, Manifest, SourceInfo, Tool


def tool(target, description="", **more):
    name = target.rpartition(".")[2].lower()
    fields = {"name": name, "kind": "function", "worker": "python", "input_schema": {"type": "object"}}
    return Tool(target=target, description=description, **(fields | {"status": "reproduced"} | more))


def publish_tools(store, name, tools, spec=""):
    source = SourceInfo(spec=spec or name, kind="git", key=name, name=name, content_id="0")
    with store.draft(name) as toolkit:
        write_json(toolkit.manifest_file, Manifest(format=FORMAT, name=name, source=source, workers={}, tools=tools))
        store.publish(toolkit)
