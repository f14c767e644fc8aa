"""An R toolkit's environment, as a project builds it."""

import shlex

from toolrosella.adapters.base import FROM_CONDA, Rebuilding
from toolrosella.adapters.r.functions import FOLDER
from toolrosella.packages.conda import exact_specs
from toolrosella.toolkit.folder import Toolkit


def rebuilding(toolkit: Toolkit) -> Rebuilding:
    """Without a conda lock, the conversion used the machine's R and its packages."""
    conda, workers = exact_specs(toolkit.folder / "r"), toolkit.manifest.workers
    report = next(each for each in toolkit.code_reports() if each.language == "r")
    is_built = bool(report.distribution) and toolkit.manifest.source.kind != "conda"
    setup = [FROM_CONDA] if conda else []
    setup += ["# r-packages.lock.json has the versions of R and of all packages, also of any that came from CRAN."]
    made = [FOLDER] if report.library_files else []
    if is_built:
        package = FOLDER if made else f"source/{report.project}"
        setup += ["mkdir -p r-library", f"R CMD INSTALL -l r-library {shlex.quote(package)}"]
    return Rebuilding(
        setup=[*setup, "interpreter=conda/bin/Rscript" if conda else "interpreter=$(command -v Rscript)"],
        variables={"R_LIBS": "{here}/r-library"} | toolkit.hints().env,
        interpreter=[toolkit.expand(workers["r"].command[0]) if "r" in workers else "Rscript", "--vanilla"],
        carried=["source", *made] if is_built or not report.distribution else [],
        files={"conda.txt": conda} if conda else {},
        include="source({!r})",
    )
