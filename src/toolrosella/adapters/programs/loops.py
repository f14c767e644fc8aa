"""A journalled map as one loop: what is the same for all its items, and what each has of its own."""

from toolrosella.errors import ToolRosellaError
from toolrosella.guests.protocol.values import tagged
from toolrosella.runtime.catalog import tools_by_name
from toolrosella.runtime.history import Served, as_served
from toolrosella.runtime.journal import MAX_KEPT_ITEMS
from toolrosella.runtime.mapping.steps import filled
from toolrosella.runtime.settling import Settler
from toolrosella.runtime.steps import steps_of
from toolrosella.toolkit.model import Json, JsonObject, Manifest, Step


def items_of(step: Step) -> dict[int, JsonObject]:
    """By their places, on which their random numbers and folders depend. Those that were refused are left out."""
    items = {place: item for place, item in enumerate(as_served(step).items) if item is not None}
    if not items:
        raise ToolRosellaError(
            f"A map cannot be written as code if it has over {MAX_KEPT_ITEMS:,} items, or none that could be tried.",
            "Split it over several maps, or write the loop with run_code.",
        )
    return items


def steps_by_item(step: Step, manifest: Manifest) -> list[list[Step]]:
    """With the arguments that each item was given."""
    tools, settler, steps = tools_by_name(manifest), Settler(manifest), steps_of(step.args)

    def given(inner: Step, item: JsonObject) -> Step:
        args = filled(inner.args, item)
        args = settler.settled(tools[inner.tool], args) if inner.tool in tools else args
        return Served(tool=inner.tool, args=args, name=inner.name, places=as_served(step).places)

    return [[given(inner, item) for inner in steps] for item in items_of(step).values()]


def merged(values: list[Json]) -> Json:
    """One value for all the items, with the kind `each` wherever theirs differ."""
    first = values[0]
    if all(repr(value) == repr(first) for value in values):
        return first
    is_plain = isinstance(first, dict) and not first.keys() & {"$kind", "$step"}
    if is_plain and all(isinstance(value, dict) and list(value) == list(first) for value in values):
        return {key: merged([value[key] for value in values]) for key in first}
    if isinstance(first, list) and all(isinstance(value, list) and len(value) == len(first) for value in values):
        return [merged(list(members)) for members in zip(*values, strict=True)]
    return tagged("each", values)


def folders_of(step: Step) -> list[str]:
    served = as_served(step)
    return [f"{served.folder}/{place + 1:0{len(str(len(served.items)))}}" for place in items_of(step)]
