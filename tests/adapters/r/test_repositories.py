"""Which release of CRAN and Bioconductor an R gets."""

import gzip

import pytest
from support.index import Builder
from support.loopback import files_in, serving

from toolrosella.adapters.r.cran import Index
from toolrosella.adapters.r.toolchain import from_conda
from toolrosella.toolkit.findings import StageError

CONFIG = """
release_version: "3.21"
devel_version: "3.22"
r_ver_for_bioc_ver:
  "3.2": "3.2"
  "3.19": "4.4"
  "3.20": "4.4"
  "3.21": "4.5"
  "3.22": "4.5"
"""
LISTINGS = {
    "cran": "Package: modern\nVersion: 2.0\nDepends: methods, R (>= 4.5.0)",
    "packages/3.20/data/experiment": "Package: flights\nVersion: 1.20",
    **{f"packages/3.{number}/bioc": f"Package: counts\nVersion: 1.{number}" for number in (2, 19, 20, 21, 22)},
}


@pytest.mark.parametrize(
    ("r", "versions"),
    [((4, 4, 3), ["1.20", "1.20", None]), ((4, 5, 3), ["1.21", None, "2.0"]), ((4, 3, 0), [None, None, None])],
)
def test_releases_follow_the_version_of_r(tmp_path, monkeypatch, r, versions):
    (tmp_path / "config.yaml").write_text(CONFIG)
    for folder, listing in LISTINGS.items():
        (tmp_path / folder / "src/contrib").mkdir(parents=True)
        (tmp_path / folder / "src/contrib/PACKAGES.gz").write_bytes(gzip.compress(listing.encode()))
    with serving(files_in(tmp_path)) as url:
        monkeypatch.setenv("TOOLROSELLA_CRAN", f"{url}/cran")
        monkeypatch.setenv("TOOLROSELLA_BIOCONDUCTOR", url)
        index = Index(Builder(tmp_path, tmp_path / "cache").context({"a.R": "1"}))
        found = [index.find(name, r) for name in ("counts", "flights", "modern")]
    assert [release and release.version for release in found] == versions


def test_a_store_with_a_space_is_named_before_r_is_fetched(tmp_path):
    context = Builder(tmp_path / "Application Support", tmp_path / "cache").context({"a.R": "1"})
    with pytest.raises(StageError, match=r"has a space.*TOOLROSELLA_HOME"):
        from_conda(context, [], [], "")
