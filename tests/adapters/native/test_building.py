import subprocess
import time

import pytest
from support.programs import calls, tools_of, write

from toolrosella.adapters.native import environment
from toolrosella.adapters.native.adapter import ADAPTER
from toolrosella.adapters.native.diagnosis import diagnose
from toolrosella.adapters.native.logs import build_problem
from toolrosella.adapters.native.plain import stages
from toolrosella.adapters.native.sources import Sources
from toolrosella.adapters.native.survey import built_programs
from toolrosella.adapters.native.systems import plans
from toolrosella.convert.conversion import convert
from toolrosella.repository import patching
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.hints import Hints, Patch

SQUARE = """#include <stdio.h>
#include <stdlib.h>
int square(int);
int main(int argc, char **argv) {
    if (argc != 2 || argv[1][0] == '-') return puts("Usage: square <number>"), 1;
    printf("%d\\n", square(atoi(argv[1])));
    return 0;
}
"""
CODE = {
    "src/square.c": SQUARE,
    "src/maths.c": "int square(int x) { return x * x; }\n",
    "README.md": "Build it, then:\n\n    ./square 12\n",
}
BUILDS = {
    "the compiler alone": {},
    "Make": {
        "src/Makefile": "square: square.c maths.c\n\tclang -o square square.c maths.c\n",
        "src/square": b"\x7fELF old",
    },
    "CMake": {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.1)\nproject(s C)\n"
        "add_executable(square src/square.c src/maths.c)\n"
    },
    "Meson": {"meson.build": "project('s', 'c')\nexecutable('square', 'src/square.c', 'src/maths.c')\n"},
    "autotools": {
        "configure.ac": "AC_INIT([s], [1])\nAM_INIT_AUTOMAKE([foreign subdir-objects])\nAC_PROG_CC\n"
        "PKG_CHECK_MODULES([NONE], [none], [], [true])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
        "Makefile.am": "bin_PROGRAMS = square\nsquare_SOURCES = src/square.c src/maths.c\n",
    },
}
FROM_CONDA = ("Meson", "autotools")


def converting(folder, store, files):
    return convert(write(folder, files), name=folder.name[-30:].strip("_").lower(), store=store)


@pytest.mark.parametrize(
    "system", [pytest.param(name, marks=[pytest.mark.slow] * (name in FROM_CONDA)) for name in BUILDS]
)
def test_each_build_system(system, tmp_path, store):
    conversion = converting(tmp_path, store, CODE | BUILDS[system])
    assert f"Built with {system}." in conversion.notes, conversion.failure
    tool = tools_of(store.open(conversion.name))["square"]
    assert (tool.status, tool.example_result) == ("reproduced", '"144\\n"')


def test_a_patch_that_comes_after_the_build_is_built(tmp_path, store):
    toolkit = store.open(converting(tmp_path / "cube", store, CODE).name)
    hints = Hints(patches=[Patch(file="src/maths.c", old="x * x", new="x * x * x")])
    with store.scratch() as scratch:
        context = Context(toolkit, toolkit.manifest.source, scratch, store.cache, time.monotonic() + 100)
        patching.follow(toolkit, hints)
        [program] = environment.build(context, hints).programs
    assert subprocess.check_output([toolkit.folder / program, "3"]) == b"27\n"


def test_a_failed_build_shows_the_first_real_error(tmp_path, store):
    broken = {"src/maths.c": "int unused(void) { int a; }\nint square(int x) { return x * y; }\n"}
    failure = converting(tmp_path, store, CODE | BUILDS["Make"] | broken).failure
    assert failure.kind == "build_error"
    assert "maths.c:2:32: error:" in failure.message
    assert "hints file" in failure.hint


def test_review_mends_code_written_for_older_compilers(tmp_path, store):
    common = {name: "int calls;\n" + CODE[name] for name in ("src/square.c", "src/maths.c")}
    conversion = converting(tmp_path, store, CODE | BUILDS["Make"] | common)
    assert conversion.tools["reproduced"] == 1
    assert store.open(conversion.name).hints().env == {"CFLAGS": "-fcommon"}


@pytest.mark.parametrize(("more", "is_linked"), [("", True), ("subroutine dgesv(a)\nend subroutine\n", False)])
def test_lapack_is_linked_unless_the_code_has_its_own(tmp_path, more, is_linked):
    write(tmp_path, {"fit.f90": f"program fit\n call DGESV(a)\n ! call dgemm(a)\nend program\n{more}"})
    assert ("-llapack" in stages(Sources(tmp_path), "", [])[-1][0]) is is_linked


def test_review_mends_a_later_way_of_building(tmp_path, store):
    common = {name: "int calls;\n" + CODE[name] for name in ("src/square.c", "src/maths.c")}
    makefile = {"src/Makefile": "square:\n\tvendors-compiler square.c\n"}
    assert converting(tmp_path, store, CODE | makefile | common).tools["reproduced"] == 1


@pytest.mark.parametrize(("folders", "expected"), [(["run"], ("run", ["rain_txt"])), (["a", "b"], (None, []))])
def test_a_program_runs_in_the_folder_that_has_its_files(tmp_path, folders, expected):
    code = 'program m\n character(*), parameter :: f = "./inp/rain.txt"\n open(1, file=f)\nend program\n'
    write(tmp_path, {"src/m.f90": code} | {f"{folder}/inp/rain.txt": "1" for folder in folders})
    [program] = built_programs(["native/src/m"], Sources(tmp_path))
    assert (program.folder, [each.name for each in program.arguments]) == expected


def test_files_that_settings_name_or_the_code_puts_together_can_be_given(tmp_path):
    code = 'program m\n open(1, file="run.in", status="old")\n call load("data/")\n g = trim(d) // "grid.dat"\nend\n'
    write(tmp_path, {"m.f90": code, "run.in": "'data/hull.obj'\n'1.5'\n'output.txt'\n"})
    [program] = built_programs(["native/m"], Sources(tmp_path))
    assert [each.metavar for each in program.arguments] == ["run.in", "data/hull.obj", "data/grid.dat"]


@pytest.mark.parametrize(
    ("code", "is_asked"),
    [
        ("// Add it to main() below.\nint main(int argc, char **argv) { return parse(argc, argv); }", True),
        ('int main(int argc, char **argv) { puts("in main()"); return parse(argc, argv); }', True),
        ("#if TEST\nint main() {}\n#else\nint main(int n, char **words) { return parse(n, words); }\n#endif", True),
        ("int main(void) { return 0; }", False),
        ("int main(int argc, char **argv) { /* argv is not used */ return 0; }", False),
    ],
)
def test_a_program_is_asked_for_its_help_unless_its_code_takes_no_argument(tmp_path, code, is_asked):
    [program] = built_programs(["native/m"], Sources(write(tmp_path, {"m.c": code})))
    assert program.described is not is_asked


def test_the_one_program_of_several_sources_is_the_main_one(tmp_path):
    write(tmp_path, {f"src/{name}.f90": f"program {name}\nend program\n" for name in ("main", "other")})
    assert built_programs(["native/alloy.run"], Sources(tmp_path))[0].file == "src/main.f90"


def test_make_is_also_tried_with_the_readmes_variables(tmp_path):
    readme = "```bash\nmake compiler=mpifort\nmake compiler=gfortran\nmake install PREFIX=/opt\n```\n"
    found = plans(Sources(write(tmp_path, CODE | {"Makefile": "", "README.md": readme})), "", [])
    assert [plan.make[3:] for plan in found[:-1]] == [[], ["compiler=gfortran"], ["compiler=mpifort"]]


def test_a_library_alone_is_named_as_such(tmp_path, store):
    assert "makes no program" in converting(tmp_path, store, {"maths.c": CODE["src/maths.c"]}).failure.message


@pytest.mark.slow
def test_a_missing_library_comes_from_conda_forge(tmp_path, store):
    maths = "#include <gsl/gsl_pow_int.h>\nint square(int x) { return gsl_pow_int(x, 2); }\n"
    makefile = "square: src/square.c src/maths.c\n\tgcc -o square $^ -lgsl -lgslcblas -lm\n"
    assert converting(tmp_path, store, CODE | {"src/maths.c": maths, "Makefile": makefile}).tools["reproduced"] == 1


@pytest.mark.slow
def test_fortran_that_reads_a_file_of_a_fixed_name(tmp_path, store):
    files = {
        "decay.f90": "program decay\n use laws\n real :: t\n open(10, file='times.in', status='old')\n read(10, *) t\n"
        " print '(f6.4)', left(t)\nend program\n",
        "laws.f90": "module laws\n use units\ncontains\n"
        " real function left(t)\n left = half**t\n end function\nend module\n",
        "units.f90": "module units\n real, parameter :: half = 0.5\nend module\n",
        "times.in": "1\n",
        "README": "Run it so:\n\n    ./decay\n",
    }
    toolkit = store.open(converting(tmp_path / "decay", store, files).name)
    assert tools_of(toolkit)["decay"].status == "reproduced"
    [reply] = calls(toolkit, write(tmp_path / "mine", {"t.txt": "3\n"}), [("decay", {"times_in": "t.txt"})])
    assert reply["result"] == "0.1250\n"


@pytest.mark.slow
def test_the_programs_of_a_conda_package(tmp_path, store):
    toolkit = store.open(convert("conda:jq", store=store).name)
    [filter_name] = tools_of(toolkit)["jq"].input_schema["required"]
    [reply] = calls(toolkit, tmp_path, [("jq", {filter_name: "add", "stdin": "[1, 2]"})])
    assert reply["result"] == "3\n"


@pytest.mark.parametrize(
    ("log", "hints"),
    [
        ("a.c:1:10: fatal error: fftw3.h: No such file or directory", Hints(conda=["fftw"])),
        ("/usr/bin/ld: cannot find -lz: No such file or directory", Hints(conda=["zlib"])),
        ("CMake Error at x.cmake:2 (message):\n  Could NOT find GSL (missing: GSL_LIBRARY)", Hints(conda=["gsl"])),
        ("a.f:3:9:\n\nError: Rank mismatch in argument 'x' at (1)", Hints(env={"FFLAGS": "-std=legacy"})),
        ("a.c:2:1: error: 'true' undeclared (first use here)", Hints(env={"CFLAGS": "-include stdbool.h"})),
        ("a.c:2:1: error: 'bool' cannot be defined via 'typedef'", Hints(env={"CFLAGS": "-std=gnu17"})),
        ("a.cc:2:1: error: 'uint8_t' does not name a type", Hints(env={"CXXFLAGS": "-include cstdint"})),
    ],
)
def test_review_rules(log, hints):
    problems = [build_problem("Make", f"a.c:1:1: warning: unused\n{log}\nmake: *** [all] Error 1\n")]
    assert [fix.hints for fix in diagnose(None, None, Hints(), problems)] == [hints]
    assert diagnose(None, None, hints, problems) == []


@pytest.mark.parametrize(
    ("files", "applies"),
    [
        ({}, True),
        ({f"lab/m{number}.py": "" for number in range(40)}, True),
        ({"setup.py": ""}, True),
        ({"setup.py": "", "README.md": ""}, False),
        ({"DESCRIPTION": "Package: s", "README.md": ""}, False),
        ({"setup.py": "", "doc/Makefile": "", "README.md": "    make -C doc html\n"}, False),
        ({"setup.py": "", "Makefile": "", "README.md": "    cd square && make\n"}, True),
    ],
)
def test_code_that_only_backs_a_package_is_left_to_it(tmp_path, files, applies):
    assert ADAPTER.applies(write(tmp_path, CODE | files)) is applies
