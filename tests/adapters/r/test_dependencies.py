"""Conversions that each install an R of their own."""

import gzip
import hashlib
import shutil
from pathlib import Path

import pytest
from support.served import served

from toolrosella.convert.conversion import convert

pytestmark = pytest.mark.slow


def package(root, name, code, fields=""):
    (root / name / "R").mkdir(parents=True)
    (root / name / "DESCRIPTION").write_text(f"Package: {name}\nVersion: 1.0\n{fields}\n")
    (root / name / "NAMESPACE").write_text('exportPattern("^[a-z]")\n')
    (root / name / "R" / "code.R").write_text(code)
    return root / name


def test_what_conda_forge_lacks_comes_from_cran_and_testthat_confirms(tmp_path, store, monkeypatch):
    contrib = tmp_path / "cran/src/contrib"
    package(tmp_path, "quadratHalves", "half <- function(x) x / 2")
    archive = Path(shutil.make_archive(contrib / "quadratHalves_1.0", "gztar", tmp_path, "quadratHalves"))
    listing = f"Package: quadratHalves\nVersion: 1.0\nMD5sum: {hashlib.md5(archive.read_bytes()).hexdigest()}\n"
    (contrib / "PACKAGES.gz").write_bytes(gzip.compress(listing.encode()))
    code = "quarter <- function(x) quadratHalves::half(x) / 2\ndouble <- function(x) 2 * x"
    source = package(tmp_path, "quarters", code, "Imports: quadratHalves\nSuggests: testthat")
    (source / "tests/testthat").mkdir(parents=True)
    (source / "tests/testthat/helper-values.R").write_text("ten <- 10")
    checks = "expect_equal(double(ten), 0)\nexpect_equal(quarter(ten), 2.5)"
    (source / "tests/testthat/test-all.R").write_text(f'test_that("arithmetic", {{\n{checks}\n}})')

    failure = convert(source, store=store).failure
    assert "quadratHalves is not on conda-forge" in failure.message and "TOOLROSELLA_CRAN" in failure.hint

    monkeypatch.setenv("TOOLROSELLA_CRAN", (tmp_path / "cran").as_uri())
    assert convert(source, store=store).failure is None
    statuses = {tool.target: tool.status for tool in store.open("quarters").manifest.tools}
    assert statuses == {"quarters::quarter": "confirmed", "quarters::double": "reproduced"}


def test_a_published_package_is_converted_by_name(tmp_path, store):
    assert convert("conda:r-pwr", store=store).converted
    with served(store.open("r-pwr"), tmp_path) as r:
        assert round(r.result("pwr::pwr.t.test", d=0.5, power=0.8)["value"]["n"], 2) == 63.77
