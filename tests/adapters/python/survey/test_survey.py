import sys
import time

import pytest
from support.trees import write_tree

from toolrosella.adapters.python.analysis import read_repository
from toolrosella.adapters.python.survey import Allowance, survey
from toolrosella.adapters.python.survey.signatures import from_docstring
from toolrosella.evidence.model import Environment
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import SourceInfo, WorkerSpec

LIBRARY = {
    "pyproject.toml": '[project]\nname = "optics"',
    "README.md": "```python\nimport optics\noptics.Lens(1).power()\n```\n- `blur`: smears an image with a kernel",
    "optics/__init__.py": "from math import sqrt\nfrom ._parts import Element, Glass, Lens, trace",
    "optics/_parts.py": '''
        import enum, functools

        class Glass(enum.Enum):
            CROWN = 1
            FLINT = 2

        class LensError(Exception): ...

        class Element:
            def power(self):
                """Dioptres."""
                return 1 / self.focus

            def get_focus(self):
                return self.focus

        class Lens(Element):
            """A thin lens."""

            def __init__(self, focus: float, glass: Glass = Glass.CROWN):
                """:param focus: Focal length [m]"""

            @classmethod
            def plano(cls, radius):
                return cls(2 * radius)

            @property
            def thickness(self): ...

        @functools.lru_cache
        def trace(lens: "Lens", *rays, **options):
            """Follow rays.

            Keyword Args:
                steps (int): How many.
            """
    ''',
    "optics/images.py": """
        from optics import trace

        # Sharpen an image by deconvolution.
        def sharpen(image):
            return image * 2

        def blur(image):
            return image / 2

        def _scaler(factor):
            return lambda image: image * factor

        double = _scaler(2)
    """,
    "docs/api.rst": """
        .. function:: images.double(image)

           Twice as bright.

           :param array image: Pixels.

        Other text.
    """,
    "optics/gui.py": "import not_installed\ndef show(image): ...",
}


def surveyed(folder, files, **allowance):
    toolkit = Toolkit(folder / "toolkit", folder / "home")
    write_tree(folder, {"home/.keep": "", "scratch/.keep": ""})
    report = read_repository(write_tree(toolkit.source, files), Hints())
    source = SourceInfo(spec="", kind="folder", key="", name="", content_id="")
    context = Context(toolkit, source, folder / "scratch", folder / "cache", time.monotonic() + 120)
    config = {"packages": list(report.packages), "import_roots": report.import_roots}
    spec = WorkerSpec(command=[sys.executable, "{package}/guests/python/boot.py", "worker"], config=config)
    spec.read = [sys.prefix, sys.base_prefix]
    found = survey(context, report, Environment(workers={"python": spec}), Allowance(**allowance))
    return {symbol.target: symbol for symbol in found.symbols}, found.problems


@pytest.fixture(scope="module")
def optics(tmp_path_factory):
    return surveyed(tmp_path_factory.mktemp("optics"), LIBRARY)


def test_the_librarys_own_callables_are_offered_under_the_authors_paths(optics):
    assert {target: (symbol.kind, symbol.does_work) for target, symbol in optics[0].items()} == {
        "optics.Element": ("constructor", False),
        "optics.Lens": ("constructor", False),
        "optics.Lens.get_focus": ("method", False),
        "optics.Lens.power": ("method", True),
        "optics.Lens.plano": ("function", True),
        "optics.trace": ("function", False),
        "optics.images.blur": ("function", True),
        "optics.images.double": ("function", True),
        "optics.images.sharpen": ("function", True),
        "optics.gui.show": ("function", True),
    }
    power = optics[0]["optics.Lens.power"]
    assert (power.identity, power.aliases) == ("optics._parts.Element.power", ["optics.Element.power"])
    assert optics[0]["optics.trace"].aliases == []


def test_parameters_join_signature_annotation_and_docstring(optics):
    focus, glass = optics[0]["optics.Lens"].parameters
    assert (focus.required, focus.takes, focus.description) == (True, ["float"], "Focal length [m]")
    assert glass.takes[0] == "enum:optics.Glass"
    assert glass.schema == {"default": "CROWN", "examples": ["CROWN", "FLINT"]}
    assert [(each.name, each.kind, each.takes) for each in optics[0]["optics.trace"].parameters] == [
        ("lens", "normal", ["class:optics.Lens"]),
        ("rays", "var_positional", []),
        ("steps", "keyword", ["int"]),
        ("options", "var_keyword", []),
    ]


def test_comments_the_readme_and_the_docs_stand_in_for_a_docstring(optics):
    assert optics[0]["optics.images.sharpen"].summary == "Sharpen an image by deconvolution."
    assert optics[0]["optics.images.blur"].summary == "blur: smears an image with a kernel"
    double = optics[0]["optics.images.double"]
    assert (double.summary, double.parameters[0].takes) == ("Twice as bright.", ["array"])


def test_a_module_that_cannot_be_imported_is_a_problem_and_its_functions_say_why(optics):
    symbols, problems = optics
    assert [(problem.where, problem.kind) for problem in problems] == [("optics.gui", "missing_module")]
    assert "not_installed" in symbols["optics.gui.show"].load_error


def test_a_module_that_crashes_exits_or_hangs_costs_only_itself(tmp_path):
    files = {
        "pyproject.toml": '[project]\nname = "lab"',
        "lab/__init__.py": "",
        "lab/crashes.py": "import os\nos._exit(3)",
        "lab/exits.py": "raise SystemExit(2)",
        "lab/hangs.py": "import time\ntime.sleep(600)",
        "lab/works.py": "def double(x):\n    return 2 * x",
    }
    symbols, problems = surveyed(tmp_path, files, patience=3)
    assert list(symbols) == ["lab.works.double"]
    assert {problem.where: problem.kind == "timeout" for problem in problems} == {
        "lab.crashes": False,
        "lab.exits": False,
        "lab.hangs": True,
    }


@pytest.mark.parametrize(
    ("doc", "names"),
    [
        ("f(a, b=1[, c]) -> int", ["a", "b", "c"]),
        ("f(self: lab.Lens, focus: float = 1.0) -> None", ["focus"]),
        ("f( (Mol)arg1 [, (bool)strict=True]) -> str", ["strict"]),
        ("f(self, double x, *, int n=3)", ["x", "n"]),
        ("f(a)\nf(a, b)", None),
        ("Calls f(a) twice.", None),
    ],
)
def test_compiled_signatures_are_read_from_their_docstrings(doc, names):
    parameters = from_docstring("f", doc, is_method=True)
    assert (parameters and [each.name for each in parameters]) == names


def test_a_method_of_a_mere_base_class_is_offered_under_the_best_known_heir_and_names_the_others(tmp_path):
    code = "class BaseFit:\n    def fit(self, x): return x + 1\nclass Normal(BaseFit): ...\nclass Weibull(BaseFit): ..."
    symbols, _ = surveyed(tmp_path, {"fits.py": code, "README.md": ">>> import fits\n>>> fits.Weibull()"})
    assert symbols["fits.Weibull.fit"].notes == ["`self` may also be the handle of one of: Normal."]


def test_objects_that_share_a_docstring_are_described_by_their_names(tmp_path):
    runner = 'class Runner:\n    "Runs a command."\n    def __call__(self, x): return x\n'
    commands = "from reads import Runner\nsort, index, merge, view = Runner(), Runner(), Runner(), Runner()"
    symbols, _ = surveyed(tmp_path, {"reads/__init__.py": runner, "reads/bam.py": commands, "reads/vcf.py": commands})
    index = symbols["reads.vcf.index"]
    assert (index.summary, index.notes, index.does_work) == ("vcf index. Runs a command.", [], True)


def test_a_method_that_a_large_family_shares_is_offered_under_its_head(tmp_path):
    code = "class RoundMixin:\n    def rounded(self, n): return n + 1\nclass Term(RoundMixin): ...\n"
    code += "".join(f"class Wave{number}(Term): ...\n" for number in range(50))
    readme = ">>> import terms\n" + "".join(f">>> terms.Wave{number}()\n" for number in range(50))
    symbols, _ = surveyed(tmp_path, {"terms.py": code, "README.md": readme})
    assert [target for target in symbols if target.endswith(".rounded")] == ["terms.Term.rounded"]
