"""How the project itself gets into its environment."""

import shutil
import sys
from dataclasses import replace

import pytest
from support.index import Built, project_with_backend

from toolrosella.adapters.python.environment import fetch, restore
from toolrosella.packages.cleaning import clean
from toolrosella.toolkit.findings import StageError
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.hints import Hints

HERE = f"3.{sys.version_info.minor}"
CODE = "def speed(distance_in_metres, time_in_seconds):\n    return distance_in_metres / time_in_seconds * 1.0\n"
PLAIN = {
    "pyproject.toml": '[project]\nname = "motion"\nversion = "1.2"\n[project.scripts]\nmotion = "motion:main"\n',
    "src/motion/__init__.py": "def main():\n    print('moving')\n",
}


def test_plain_modules_run_in_place_with_their_metadata_and_scripts(builder):
    built = builder.build(PLAIN)
    assert built.prints("from importlib.metadata import version; import motion; print(version('motion'))") == "1.2"
    assert built.prints("import os; os.system('motion')") == "moving"
    assert built.environment.installed == {"motion": "{toolkit}/source/src/motion"}


def test_a_built_project_gets_the_dependencies_of_its_wheel_and_the_data_that_it_omits(index, builder):
    index.wheel("alpha", "1.0")
    built = builder.build(project_with_backend("motion", requires=["alpha"]) | {"motion/data/g.txt": "9.81"})
    code = "import alpha, motion; at = motion.__path__[0]; print(open(at + '/data/g.txt').read(), 'site-' in at)"
    assert built.prints(code) == "9.81 True"
    assert built.lock.project != "wheel"


def test_a_project_in_a_subfolder_is_built_there(builder):
    files = {f"python/{name}": text for name, text in project_with_backend("motion").items()}
    assert builder.build(files).lock.project == "source"


def test_a_build_that_asks_git_for_its_version_gets_it(builder):
    asking = """
        import subprocess
        open("motion/tag.py", "w").write("TAG = %r" % subprocess.check_output(["git", "describe"]).decode().strip())
    """
    built = builder.build(project_with_backend("motion", "1.4", before=asking))
    assert built.prints("from motion.tag import TAG; print(TAG)") == "v1.4"
    assert not (built.context.toolkit.source / "motion/tag.py").exists()


def test_a_build_that_cannot_read_a_v_in_its_tag_gets_a_bare_one(builder):
    asking = """
        import subprocess
        def read_version():
            return float(subprocess.check_output(["git", "describe"]))
        open("motion/tag.py", "w").write("TAG = %r" % read_version())
    """
    built = builder.build(project_with_backend("motion", "1.4", before=asking))
    assert built.prints("from motion.tag import TAG; print(TAG)") == "1.4"


def test_an_undeclared_build_tool_is_added(index, builder):
    index.wheel("cython", "3.0", module="Cython")
    built = builder.build(project_with_backend("motion", before="if True:\n    import Cython"))
    assert built.lock.project == "source"
    assert "cython" not in built.versions


def test_a_failed_build_falls_back_to_the_modules_and_names_the_missing_system_package(builder):
    failing = "raise SystemExit('x.c:1: fatal error: gsl/gsl_rng.h: No such file or directory')"
    built = builder.build(project_with_backend("motion", before=failing))
    assert built.prints("import motion; print(motion.VERSION)") == "1.0"
    (problem,) = built.environment.problems
    assert problem.kind == "system_library"
    assert "libgsl-dev" in problem.hint
    with pytest.raises(StageError, match="did not build"):
        builder.build_at(built.context, Hints(project="source"))


def test_a_dependency_that_needs_the_project_does_not_fetch_its_namesake(index, builder):
    index.wheel("motion", "9.9")
    index.wheel("plugin", "1.0", requires=["motion"])
    assert builder.build(project_with_backend("motion", requires=["plugin"])).versions["motion"] == "1.0"


def test_a_pure_release_comes_as_its_wheel(index, builder):
    index.sdist("motion", "1.0", project_with_backend("motion", before="raise SystemExit(1)"))
    index.wheel("motion", "1.0")
    built = builder.build("pypi:motion")
    assert built.lock.project == "wheel"


def test_a_wheel_is_built_once_for_a_source_and_never_for_another(builder):
    stamping = "import secrets; open('motion/stamp.py', 'w').write('print(%r)' % secrets.token_hex())"
    files = project_with_backend("motion", before=stamping)
    first, again, other = (
        builder.build(one).prints("import motion.stamp") for one in (files, files, files | {"a": "b"})
    )
    assert first == again != other


def test_changing_hints_and_going_back_gives_the_first_environment(index, builder):
    index.wheel("alpha", "1.0")
    first = builder.build(PLAIN)
    assert builder.build_at(first.context, Hints(packages=["alpha"])).prints("import alpha; print(1)") == "1"
    assert builder.build_at(first.context, Hints()).environment == first.environment


def test_a_lock_rebuilds_the_same_environment_elsewhere(index, builder, tmp_path):
    index.wheel("alpha", "1.0")
    index.sdist("old-tool", "0.3", project_with_backend("old-tool", "0.3"))
    first = builder.build(project_with_backend("motion", requires=["alpha", "old-tool"]), env={"UNITS": "SI"})
    index.wheel("alpha", "2.0")
    toolkit = Toolkit(tmp_path / "elsewhere", tmp_path / "home")
    shutil.copytree(first.context.toolkit.source, toolkit.source)
    shutil.copy(first.context.toolkit.folder / "python.lock.json", toolkit.folder)
    context = replace(first.context, toolkit=toolkit, cache=tmp_path / "other-cache")
    second = Built(context, first.report, restore(context))
    assert (second.environment.workers, second.versions) == (first.environment.workers, first.versions)
    assert second.prints("import os, alpha, motion, old_tool; print(alpha.VERSION, os.environ['UNITS'])") == "1.0 SI"
    assert not (context.cache / "wheels").exists()


def test_cleaning_frees_only_what_no_toolkit_uses(index, builder):
    index.wheel("alpha", "1.0", files={"alpha.py": "print('kept')"})
    index.wheel("beta", "1.0", files={"beta.py": "#" * 100_000})
    kept = builder.build(project_with_backend("motion", requires=["alpha"]))
    gone = builder.build(project_with_backend("rest", requires=["beta"]))
    assert clean(builder.cache).size < 100_000
    shutil.rmtree(gone.context.toolkit.folder)
    assert clean(builder.cache, dry_run=True).size > 100_000
    assert clean(builder.cache).size > 100_000
    assert [wheel.name.partition("-")[0] for wheel in builder.cache.glob("wheels/*/*.whl")] == ["motion"]
    assert kept.prints("import alpha") == "kept"
    assert builder.build({"a.py": "x = 1", "requirements.txt": "beta"}).prints("import beta; print(1)") == "1"


def test_a_setup_py_with_a_c_extension_is_compiled(real_builder):
    module = """
        #include <Python.h>
        static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "_fast", "compiled", -1, NULL};
        PyMODINIT_FUNC PyInit__fast(void) { return PyModule_Create(&module); }
    """
    setup = """
        from setuptools import Extension, setup
        setup(name="motion", version="1", packages=["motion"], ext_modules=[Extension("motion._fast", ["fast.c"])])
    """
    built = real_builder.build({"setup.py": setup, "fast.c": module, "motion/__init__.py": CODE}, python=HERE)
    assert built.prints("from motion import _fast; print(_fast.__doc__)") == "compiled"


@pytest.mark.slow
def test_a_conda_package_is_its_own_source(real_builder):
    context = real_builder.context("conda:mpmath")
    fetch(context)
    built = real_builder.build_at(context, Hints())
    assert "mpmath" in built.report.packages
    assert built.prints("import mpmath; print(mpmath.sqrt(16), 'python-conda' in mpmath.__file__)") == "4.0 True"


@pytest.mark.slow
def test_a_library_from_conda_forge_can_be_loaded(real_builder):
    built = real_builder.build({"model.py": CODE}, conda=["gsl"], packages=["six"])
    assert built.prints("import ctypes, six; print(ctypes.CDLL('libgsl.so').gsl_fcmp is not None)") == "True"


@pytest.mark.slow
def test_the_date_puts_no_older_numpy_in_front_of_condas(real_builder):
    built = real_builder.build({"model.py": "import numpy"}, conda=["cftime"], python="3.10", as_of="2018-01-01")
    assert built.prints("import cftime, numpy; print('python-conda' in numpy.__file__)") == "True"


def test_a_package_in_a_folder_of_another_name_runs_without_a_build(builder):
    setup = "from setuptools import setup\nsetup(name='motion', packages=['motion'], package_dir={'motion': 'src'})"
    built = builder.build({"setup.py": setup, "src/__init__.py": CODE}, project="path")
    assert built.prints("import motion; print(motion.speed(6, 2))") == "3.0"


def test_a_mended_copy_does_not_get_the_wheel_of_the_original(builder):
    builder.build(project_with_backend("motion"))
    context = builder.context(project_with_backend("motion"))
    (context.toolkit.source / "motion/__init__.py").write_text("print('mended')")
    (context.toolkit.folder / "source.patch").write_text("+print('mended')")
    assert builder.build_at(context, Hints()).prints("import motion") == "mended"


def test_the_c_that_an_old_cython_left_is_made_anew(index, builder):
    index.wheel("cython", "3.0")
    fails = "import os\nif os.path.exists('motion/fast.c'): raise SystemExit('motion/fast.c:12:1: error: tp_print')"
    files = project_with_backend("motion", before=fails) | {"motion/fast.c": "", "motion/fast.pyx": ""}
    built = builder.build(files, project="source")
    assert [pin.name for pin in built.lock.built[0].tools] == ["cython"]
    assert (built.context.toolkit.source / "motion/fast.c").exists()
