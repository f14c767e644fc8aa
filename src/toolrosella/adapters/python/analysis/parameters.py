"""A signature joined with what its annotations, defaults and docstring say."""

import re

from msgspec.structs import replace

from toolrosella.adapters.python.analysis.docstrings import Documented, plain
from toolrosella.adapters.python.analysis.forms import UNKNOWN, ClassForm, form_of_default, read_type
from toolrosella.toolkit.findings import Parameter
from toolrosella.toolkit.model import Json, JsonObject

_NAMES_A_FILE = re.compile(
    r"(?i)(.*_)?(file_?(name|path)?|fname|pathname|dir(ectory|name)?|folder)(_or_\w+)?|(in|out)file"
)
_QUOTED = re.compile(r"""(?<!\w)(['"])([\w][\w .+/-]{0,39})\1""")
_MOST_KEYWORDS = 60


def described(signature: list[Parameter], docs: dict[str, Documented], class_form: ClassForm) -> list[Parameter]:
    """With the documented keys of `**kwargs` as parameters of their own."""
    names = {parameter.name for parameter in signature} | {"self", "cls", "kwargs", "args", "None"}
    catch_all = [parameter for parameter in signature if parameter.kind == "var_keyword"]
    keywords = [Parameter(name=name, kind="keyword") for name in docs if name not in names] if catch_all else []
    named = [parameter for parameter in signature if parameter.kind != "var_keyword"]
    joined = [*named, *keywords[:_MOST_KEYWORDS], *catch_all]
    return [_described(parameter, docs.get(parameter.name, Documented()), class_form) for parameter in joined]


def _described(parameter: Parameter, documented: Documented, class_form: ClassForm) -> Parameter:
    documented_type = documented.type or parameter.documented_type
    annotated = read_type(parameter.annotation, class_form)
    written = read_type(documented_type, class_form)
    default_forms, default = form_of_default(parameter.default) if parameter.default else ([], [])
    forms = annotated.forms + written.forms
    if annotated.forms and UNKNOWN not in annotated.forms:
        forms = [form for form in forms if form != UNKNOWN]
    if not forms:
        # A default shows one form that will do. Only a number or a flag says much about the others.
        forms = [] if default_forms in (["float"], ["int"], ["bool"], ["null"], []) else [UNKNOWN]
    if _NAMES_A_FILE.fullmatch(parameter.name) and set(forms) <= {"str", "null", UNKNOWN}:
        forms = ["path", *forms]
    schema: JsonObject = {"default": default[0]} if default else {}
    if annotated.choices and re.fullmatch(
        r"(Optional\[)?(\w+\.)*Literal\[[^\]]*\]\]?( \| None)?", parameter.annotation
    ):
        schema["enum"] = list(dict.fromkeys(annotated.choices + default))
    elif choices := annotated.choices + written.choices or _choices_in(documented.description, default, forms):
        schema["examples"] = list(dict.fromkeys(choices))
    return replace(
        parameter,
        documented_type=plain(documented_type),
        description=documented.description,
        takes=list(dict.fromkeys([form for form in forms if form != UNKNOWN] + default_forms + forms)),
        schema=schema,
    )


def _choices_in(description: str, default: list[Json], forms: list[str]) -> list[Json]:
    """Quoted words are choices if the default is among them, or the text says so."""
    quoted: list[Json] = list(dict.fromkeys(word for _, word in _QUOTED.findall(description)))
    is_offer = (default and default[0] in quoted) or re.search(r"(?i)\b(one of|either|options|choices)\b", description)
    return quoted if "str" in forms and len(quoted) > 1 and is_offer else []
