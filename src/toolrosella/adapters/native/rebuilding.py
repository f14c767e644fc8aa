"""A native toolkit's programs, as a project carries them."""

from toolrosella.adapters.base import FROM_CONDA, Rebuilding
from toolrosella.packages.conda import exact_specs
from toolrosella.toolkit.folder import Toolkit


def rebuilding(toolkit: Toolkit) -> Rebuilding:
    is_packaged = toolkit.manifest.source.kind == "conda"
    conda = exact_specs(toolkit.folder / "native") if is_packaged else ""
    note = "# native/ has the programs as they were built. On another kind of machine, build source/ again."
    return Rebuilding(
        setup=[FROM_CONDA if conda else note, "interpreter=$(command -v sh)"],
        variables=toolkit.hints().env,
        interpreter=["sh"],
        carried=[] if conda else ["source", "native"],
        lent=["native"] if conda else [],
        works_in_source=not conda and any(tool.binding.get("folder") is not None for tool in toolkit.manifest.tools),
        files={"conda.txt": conda} if conda else {},
    )
