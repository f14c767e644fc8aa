"""Every kind of file in which people declare what their code needs."""

import codecs

import pytest
from support.index import write_files

from toolrosella.adapters.python.environment.declared import read_declared
from toolrosella.repository.packaging.requirements import parse

SAMPLES = {
    "pyproject.toml": '[project]\nname = "x"\ndependencies = ["numpy>=1.20", "scipy==1.9.3"]\n',
    "poetry/pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.9"\nnumpy = ">=1.20"\nscipy = "1.9.3"\n',
    "setup.py": 'NEEDS = ["numpy>=1.20"]\nsetup(name="x", install_requires=NEEDS + ["scipy==1.9.3"])\n',
    "python2/setup.py": 'print "hello"\nsetup(name="x", install_requires=["numpy>=1.20", "scipy==1.9.3"])\n',
    "setup.cfg": "[options]\ninstall_requires =\n    numpy>=1.20\n    scipy==1.9.3\n",
    "old/setup.cfg": "[options]\nInstall-Requires:\n    numpy>=1.20\n    scipy==1.9.3\n",
    "PKG-INFO": "Metadata-Version: 2.1\nName: x\nRequires-Dist: numpy>=1.20\nRequires-Dist: scipy==1.9.3\n",
    "requirements.txt": "numpy>=1.20  # arrays\n\n--index-url https://example.org\nscipy==1.9.3\n",
    "Pipfile": '[packages]\nnumpy = ">=1.20"\nscipy = {version = "==1.9.3"}\n',
    "environment.yml": "dependencies:\n  - python=3.10\n  - numpy>=1.20\n  - pip:\n    - scipy==1.9.3\n",
    "recipe/meta.yaml": "package:\n  name: {{ name }}\nrequirements:\n  run:\n    - numpy >=1.20\n    - scipy 1.9.3\n",
    "Dockerfile": "FROM python:3.9-slim\nRUN pip install --no-cache-dir \\\n  'numpy>=1.20' scipy==1.9.3 && ls\n",
    "README.md": "Install:\n\n    pip install 'numpy>=1.20'\n    conda install -c conda-forge scipy=1.9.3\n",
    ".github/workflows/ci.yml": "jobs:\n  test:\n    steps:\n      - run: pip install 'numpy>=1.20' scipy==1.9.3\n",
}
AS_SAVED = {
    "plain": str.encode,
    "windows": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "classic mac": lambda text: text.replace("\n", "\r").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "trailing spaces": lambda text: text.replace("\n", " \n").replace("\\ \n", "\\\n").encode(),
}


def listed(requirements):
    return [str(requirement) for requirement in requirements]


def declared_in(folder, files):
    return read_declared(write_files(folder, files))


@pytest.mark.parametrize("saved", AS_SAVED)
@pytest.mark.parametrize("sample", SAMPLES)
def test_each_kind_of_file_however_it_was_saved(tmp_path, sample, saved):
    file = tmp_path / sample.removeprefix("poetry/").removeprefix("python2/").removeprefix("old/")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(AS_SAVED[saved](SAMPLES[sample]))
    assert listed(read_declared(tmp_path).everything()) == ["numpy>=1.20", "scipy==1.9.3"]


@pytest.mark.parametrize("junk", ["\0\xff{[", "[project]\ndependencies = 3\n", "dependencies: 7", "[" * 5000, "- a"])
def test_malformed_files_declare_nothing(tmp_path, junk):
    names = [name for name in SAMPLES if "requirements" not in name] + ["Pipfile.lock", "uv.lock"]
    assert declared_in(tmp_path, dict.fromkeys(names, junk)).everything() == []


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("numpy=1.19.2=py38h54aff64_0", "numpy==1.19.2"),
        ("numpy @ file:///build/numpy_1603570489231/work", "numpy"),
        ("numpy>=1.19.*", "numpy>=1.19"),
        ("numpy==1.19.2 --hash=sha256:00", "numpy==1.19.2"),
        ("numpy 1.19.2", "numpy==1.19.2"),
        ("numpy\u00a0>= 1.19", "numpy>=1.19"),
        ("-e git+https://example.org/lab/tools.git#egg=tools", "tools @ git+https://example.org/lab/tools.git"),
        ("-e .", "None"),
        ("wheels/tool.whl", "None"),
        ("see the manual", "None"),
    ],
)
def test_lines_as_people_write_them(line, meant):
    assert str(parse(line)).replace(" @", "@") == meant.replace(" @", "@")


def test_poetry_ranges(tmp_path):
    table = (
        '[tool.poetry.dependencies]\npython = "^3.9"\na = "^0.3.1"\nb = "~1.2"\nc = {version = "*", optional = true}'
    )
    declared = declared_in(tmp_path, {"pyproject.toml": table})
    assert (declared.requires_python, listed(declared.required)) == (">=3.9,<4", ["a<0.4,>=0.3.1", "b<1.3,>=1.2"])


def test_extras_and_groups_are_kept_apart_from_requirements(tmp_path):
    text = '[project.optional-dependencies]\nplot = ["matplotlib"]\n[dependency-groups]\ntest = ["pytest"]\n'
    declared = declared_in(tmp_path, {"pyproject.toml": text})
    assert declared.required == []
    assert (listed(declared.extras["plot"]), listed(declared.extras["test"])) == (["matplotlib"], ["pytest"])


def test_included_files_are_followed_once_and_never_out_of_the_repository(tmp_path):
    (tmp_path / "outside.txt").write_text("secret")
    files = {"requirements.txt": "-r more/a.list\n-r ../outside.txt", "more/a.list": "numpy\n-r ../requirements.txt"}
    assert listed(declared_in(tmp_path / "repository", files).listed) == ["numpy"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("uv.lock", '[[package]]\nname = "NumPy"\nversion = "1.26.4"\n'),
        ("pylock.toml", '[[packages]]\nname = "numpy"\nversion = "1.26.4"\n'),
        ("Pipfile.lock", '{"default": {"numpy": {"version": "==1.26.4"}}}'),
    ],
)
def test_lock_files(tmp_path, name, text):
    assert declared_in(tmp_path, {name: text}).locked == {"numpy": "1.26.4"}


def test_a_conda_name_is_a_pypi_name_only_by_the_curated_map(tmp_path):
    declared = declared_in(tmp_path, {"environment.yml": "dependencies:\n- python=3.10\n- pytorch\n- samtools=1.9\n"})
    assert (declared.python, listed(declared.listed), declared.conda) == (
        "3.10",
        ["torch"],
        {"samtools": "samtools=1.9"},
    )


def test_a_dockerfiles_variables_move_with_the_source_and_cannot_steer_the_loader(tmp_path):
    text = "FROM python:3.8\nWORKDIR /app\nENV DATA=/app/data UNITS=SI LD_PRELOAD=x.so\nENV CACHE /var/cache\n"
    assert declared_in(tmp_path, {"Dockerfile": text}).variables == {"DATA": "{toolkit}/source/data", "UNITS": "SI"}


def test_a_malformed_file_is_named_and_an_empty_one_is_not(tmp_path):
    files = {"pyproject.toml": "[project\n", "environment.yml": "```yaml\nname: x\n```", "conda.yml": "# later\n"}
    assert declared_in(tmp_path, files).unreadable == {"pyproject.toml", "environment.yml"}


def test_a_setup_script_gives_what_its_literals_say_and_nothing_that_is_computed(tmp_path):
    doubling = "".join(f"a{n + 1} = a{n} + a{n}\n" for n in range(60))
    call = "setup(name=N, version='1' + suffix(), packages=a60, install_requires=more() + ['numpy>=' + V, loop])"
    declared = declared_in(tmp_path, {"setup.py": f"N = 'x'\nV = '1.2'\nloop = loop\na0 = ['x']\n{doubling}{call}"})
    assert (declared.name, declared.version, listed(declared.required)) == ("x", "", ["numpy>=1.2"])
