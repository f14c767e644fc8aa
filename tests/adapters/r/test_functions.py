import pytest
from support.trees import write_tree

from toolrosella.adapters.r import functions, scripts

FLAT = 'library(stats)\nrunoff <- function(r,\nk) { # a "share\nlost <- "}"\nr * k\n}\nhalf = function(x) x / 2\n'


@pytest.mark.parametrize(
    ("text", "names"), [(FLAT, ["runoff", "half"]), (FLAT + "k <- 2\n", []), (FLAT + "print(half(1))\n", [])]
)
def test_only_a_file_of_definitions_gives_functions(text, names):
    assert functions.defined_in(text) == names


def test_such_files_make_one_package_and_no_scripts(tmp_path):
    files = {"flat.R": FLAT, "old/f.R": "f <- function() 1", "f.R": "f <- function() 2", "run.R": "print(1)"}
    source = write_tree(tmp_path / "source", files)
    assert scripts.find_scripts(source, list(files), None) == ["run.R"]
    assert functions.find_files(source, list(files)) == ["flat.R"]
    made = functions.write_package(source, ["flat.R"], functions.package_name("2d-hydro"), tmp_path / "package")
    assert (made / "DESCRIPTION").read_text().startswith("Package: d.hydro.functions\n")
    assert (made / "R" / "part0.R").read_text().strip() == FLAT.strip()
