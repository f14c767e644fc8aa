"""From a repository's files to the calls that are tried."""

import pytest
from support.programs import write

from toolrosella.adapters.programs.authors import lines_shown
from toolrosella.adapters.programs.guessing import Proven, guesses
from toolrosella.adapters.programs.lines import find_scripts
from toolrosella.adapters.programs.symbols import with_streams
from toolrosella.adapters.programs.trials import CommandLine
from toolrosella.evidence.made_up.files import InputFiles
from toolrosella.evidence.program import Argument, Program
from toolrosella.repository.files import RepositoryFiles

ARGUMENTS = [
    Argument(name="n", flags=["-n"], type="integer"),
    Argument(name="out", flags=["-o"], role="output"),
    Argument(name="table", count="?", role="input"),
]
FIT = with_streams(Program(name="bin/fit.py", command=["fit"], arguments=ARGUMENTS, launchers=["python*"]))
README = "Fit a table:\n\n```sh\n$ python bin/fit.py -n 3 \\\n    data/t.csv\nsome output\n```\n"
CALL = [("readme", [{"n": 3, "table": "data/t.csv"}])]


@pytest.fixture
def inputs(tmp_path):
    return InputFiles(RepositoryFiles(write(tmp_path / "source", {"data/t.csv": "x\n1\n"})), tmp_path / "files")


def trials(inputs, files):
    write(inputs.repository.root, files)
    scripts = find_scripts(inputs.repository, ["fit"])
    return [trial for script in scripts for shown in lines_shown(script, [FIT], inputs) for trial in shown.trials]


def calls(inputs, files):
    return [(trial.origin.kind, [line.args for line in trial.lines]) for trial in trials(inputs, files)]


@pytest.mark.parametrize(
    "content",
    [
        README.encode(),
        README.replace("\n", "\r\n").encode("utf-8-sig"),
        README.encode("utf-16"),
        README.replace("-n 3", "-n\xa03").encode(),
        ("Größe\n" + README).encode("cp1252"),
        b"Run `python python bin/fit.py -n3 data/t.csv` to fit.",
        b"Usage::\n\n    ./fit.py -n 3 examples/t.csv\n",
    ],
)
def test_a_readme_as_people_save_and_type_it(inputs, content):
    assert calls(inputs, {"README.md": content}) == CALL


@pytest.mark.parametrize(
    ("file", "text", "kind"),
    [
        (
            "examples/run.sh",
            'N=3\nHERE=$(dirname "$0")\npython $HERE/../bin/fit.py -n $N $HERE/../data/t.csv\n',
            "example",
        ),
        ("run.sh", "cd data\nfor n in 3 4; do python ../bin/fit.py -n $n t.csv; done\n", "script"),
        ("Makefile", "N = 3\nall: data/t.csv\n\t@$(PYTHON) bin/fit.py -n $(N) $<\n", "script"),
        (".github/workflows/ci.yml", "steps:\n  - run: uv run python bin/fit.py -n 3 data/t.csv\n", "test"),
        ("CMakeLists.txt", "add_test(NAME t COMMAND fit.py -n 3 ${CMAKE_SOURCE_DIR}/data/t.csv)\n", "test"),
    ],
)
def test_scripts_and_recipes(inputs, file, text, kind):
    assert calls(inputs, {file: text}) == [(kind, CALL[0][1])]


def test_mentions_help_and_placeholders_are_not_calls(inputs):
    text = "`fit.py` fits. Try `fit.py --help`, or:\n\n    python bin/fit.py -n <number> data/t.csv\n"
    assert calls(inputs, {"README.md": text}) == []


def test_a_stand_in_takes_the_credit_from_the_authors(inputs):
    found = calls(inputs, {"README.md": "    python bin/fit.py yours.csv\n"})
    assert found[0] == ("rule", [{"table": "data/t.csv"}])
    assert {kind for kind, _ in found} == {"rule"}


def test_data_that_the_readme_shows_is_the_authors_own(inputs):
    text = "Save this as `mine.tsv` for a start:\n\n```\n1\t2\n3\t4\n```\n\n```\npython bin/fit.py mine.tsv\n```\n"
    [(kind, [args])] = calls(inputs, {"README.md": text})
    assert (kind, (inputs.kept / args["table"]).read_text()) == ("readme", "1\t2\n3\t4\n")


def test_a_block_is_not_taken_for_a_file_when_it_is_said_to_be_another(inputs):
    data = "```\n1\t2\n3\t4\n```\n\nRows count from 1.\n\nWith that in `mine.tsv`:\n\n    fit.py mine.tsv\n"
    assert [kind for kind, _ in calls(inputs, {"README.md": "Two rows:\n\n" + data})] == ["readme"]
    assert [kind for kind, _ in calls(inputs, {"README.md": "This is `out.tsv`:\n\n" + data})] == ["rule"]


def test_pipes_and_written_files_become_steps(inputs):
    found = calls(inputs, {"run.sh": "echo 1 | fit.py | fit.py -o /scratch/a.csv\nfit.py -n 2 a.csv > b.txt\n"})
    assert found[-1][1] == [
        {"stdin": "1\n", "stdout_file": "1-piped.txt"},
        {"out": "a.csv", "stdin_file": "1-piped.txt"},
        {"n": 2, "table": "a.csv", "stdout_file": "b.txt"},
    ]


def test_a_ctest_expression_is_a_check(inputs):
    text = 'add_test(t fit.py -n 1)\nset_tests_properties(t PROPERTIES PASS_REGULAR_EXPRESSION "slope")\n'
    [trial] = trials(inputs, {"CMakeLists.txt": text})
    assert trial.checks == [{"words": ["grep", "-E", "-e", "slope"], "piped": True}]


def test_guesses_use_the_repositorys_data_and_what_other_programs_wrote(inputs):
    assert next(guesses(FIT, inputs, [])).lines[0].args == {"table": "data/t.csv", "out": "output.txt"}
    maker = CommandLine(FIT, ["-o", "made.table"], {"out": "made.table"})
    first = next(guesses(FIT, inputs, [Proven([maker], ["made.table"])]))
    assert (first.origin.kind, first.lines[0], first.lines[1].args["table"]) == ("rule", maker, "made.table")
