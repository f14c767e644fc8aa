"""Steps as statements. The host's adapters/python/rendering.py says what a step and a callee hold."""

from typing import Callable, List

from ...protocol.columns import Table
from ...protocol.values import Json, Spec
from ..values.script import ScriptParts, is_name
from ..values.spelling import Speller
from ..worker.operating import CONVERSIONS, OPERATORS, SYNONYMS
from .code import in_place, names_bound_in
from .opening import opening
from .research import Research

_SIGNS = {
    "add": "+",
    "sub": "-",
    "mul": "*",
    "truediv": "/",
    "floordiv": "//",
    "mod": "%",
    "pow": "**",
    "matmul": "@",
    "lt": "<",
    "le": "<=",
    "eq": "==",
    "ne": "!=",
    "ge": ">=",
    "gt": ">",
    "and_": "&",
    "or_": "|",
    "xor": "^",
}


class _ItemSpeller(Speller):
    """In the loop of a map, a value may differ between the items, and `at` counts them."""

    at = "at"

    def use_packages(self, has_package: Callable[[str], bool]) -> None:
        self.script.has_prefix, self.has_numpy = has_package, has_package("numpy")

    def as_kind(self, kind: str, spec: Spec) -> str:
        if kind != "each":
            return super().as_kind(kind, spec)
        sources = ", ".join(map(self.of, spec["value"]))
        if "$step" in repr(spec):
            return f"[{sources}][{self.at}]"
        return f"{self.script.constant('values', f'[{sources}]')}[{self.at}]"


class Writer:
    def __init__(self, job: Spec, read: Callable[[str, Spec], Table]) -> None:
        self._job, self._runs_programs = job, False
        self.script = ScriptParts(job["config"].get("packages", []), job["prefixes"])
        self._research = Research(self.script, job["folder"], job["config"].get("loose", {}))
        self.script.written_out = self._research.lifted
        self._values = _ItemSpeller(self.script, read, job["has_polars"])
        steps = (each for step in job["steps"] for each in (step, *step.get("steps", ())))
        codes = [step["args"]["code"] for step in steps if step["tool"] == "run_code"]
        self.script.avoid({name for code in codes if isinstance(code, str) for name in names_bound_in(code)})
        self._is_in_loop = False

    def text(self) -> str:
        job = self._job
        more = ["import sys", f"sys.path += {job['more_folders']!r}"] if job["more_folders"] else []
        return self.script.text([*opening(job["config"], job["folder"], self._runs_programs), *more])

    def write(self, step: Spec) -> None:
        script = self.script
        if step["note"] or (script.statements and step["tool"] in ("run_code", "map")):
            script.statements.append(f"\n# {step['note']}" if step["note"] else "")
        for name, file in step["needs"].items():
            script.statements.append(f"{script.helper('bring')}({file!r}, {name!r})")
        for copy, file in step["copies"].items():
            script.statements.append(self._values.call("shutil.copyfile", repr(file), repr(copy)))
        source = self._expression(step)
        if step["fails"]:
            script.statements.append(f"{script.helper('must_fail')}(lambda: {source})")
        elif step["tool"] == "hand_over":
            script.statements.append(source)
        elif step["name"] is None and step["values"] and source:
            script.statements.append(f"{script.helper('report')}({source}, {step['values']!r})")
        elif step["name"] is None:
            script.statements += [f"{script.helper('show')}({source})"] if source else []
        else:
            variable = self._values.variables[step["name"]] = script.new_name(step["name"])
            source = f"{script.helper('kept')}({source})" if step["is_reread"] else source
            script.statements.append(f"{variable} = {source or None}")
        if step["figures"]:
            script.statements.append(f"{script.helper('save_figures')}({', '.join(map(repr, step['figures']))})")

    def _expression(self, step: Spec) -> str:
        self._values.takes, args = (), step["args"]
        if step["tool"] == "run_code":
            return self._code(step)
        if step["tool"] == "map":
            return self._loop(step)
        if step["tool"] in ("hand_over", "taken_over"):
            return f"{self.script.helper(step['tool'])}({', '.join(map(self._values.of, args.values()))})"
        if step["tool"] == "inspect":
            source = self._values.part(self._values.of(args["handle"]), args.get("path") or "")
            if args.get("save"):
                file = self._values.of(args["save"])
                self.script.statements.append(f"{self.script.helper('save')}({source}, {file})")
            return source
        if step["tool"] == "operate":
            return self._operation(args)
        if step["line"]:
            self._runs_programs = True
            return self._values.call("subprocess.check_output", self._values.of(step["line"]), shell=True) + ".decode()"
        return self._call(step["callee"])

    def _code(self, step: Spec) -> str:
        code, inputs = step["args"]["code"], step["args"].get("inputs") or {}
        usual = self.script.has_prefix
        self._values.use_packages(lambda name: usual(name) or name in self._job["more_packages"])
        for name, value in inputs.items():
            variable = f"globals()[{name!r}]" if self._is_in_loop else name
            self.script.statements.append(f"{variable} = {self._values.of(value)}")
        self._values.use_packages(usual)
        parts = None if step["fails"] or self._is_in_loop else in_place(code)
        if parts is None:
            return f"{self.script.helper('run_code')}({self._values.of(code)})"
        self.script.statements += parts[0]
        return parts[1]

    def _loop(self, step: Spec) -> str:
        script, (*earlier, last) = self.script, step["steps"]
        work, start, self._is_in_loop = script.new_name("work"), len(script.statements), True
        self._values.at = script.new_name("at")
        for inner in earlier:
            self.write(dict(inner, name=inner["name"] or "_"))
        script.statements.append(f"return {self._expression(last)}")
        body, self._is_in_loop = [f"    {line}" for line in script.statements[start:] if line], False
        script.statements[start:] = [f"def {work}({self._values.at}):", *body, ""]
        objects = [self._values.of({"$step": name}) for name in step["objects"]]
        if any(inner["tool"] == "run_code" for inner in step["steps"]):
            objects.append("*[each for name, each in globals().items() if not name.startswith('step')]")
        items = script.constant("items", repr(dict(step["items"])))
        source = f"{script.helper('for_each')}({work}, {items}, {step['folders']!r}, [{', '.join(objects)}])"
        if not step["args"].get("save"):
            return source
        rows = script.new_name("rows")
        script.statements += [f"{rows} = {source}", f"{script.helper('save')}({rows}, {step['args']['save']!r})"]
        return rows

    def _operation(self, args: Spec) -> str:
        name = SYNONYMS.get(args["op"], args["op"])
        first, *rest = map(self._values.of, args["args"])
        if name in _SIGNS and len(rest) == 1:
            return f"{f'({first})' if first.startswith('-') else first} {_SIGNS[name]} {rest[0]}"
        if name == "getitem":
            return f"{first}[{rest[0]}]"
        if name == "call":
            keywords = [f"**{self._values.of(args['kwargs'])}"] if args.get("kwargs") else []
            return f"{first}({', '.join([*rest, *keywords])})"
        if name not in (*OPERATORS, *CONVERSIONS, "next", "getattr", "setattr", "delattr"):
            raise ValueError(f"there is no operator {name!r}")
        return self._values.call(f"operator.{name}" if name in OPERATORS else name, first, *rest)

    def _call(self, callee: Spec) -> str:
        path = callee["path"]
        if callee["is_script"]:
            return self._research.whole(path, self._keywords(callee["args"], callee))
        if callee["owner"] is None and callee["instance"] is None:
            return self._applied(self.script.symbol(path), callee)
        owner, _, name = path.rpartition(".")
        instance = self._call(callee["owner"]) if callee["owner"] else self._instance(owner, callee["instance"])
        return self._applied(instance if name == "__call__" else f"{instance}.{name}", callee)

    def _instance(self, owner: str, given: Json) -> str:
        source = self._values.of(given)
        first = given["value"][0] if isinstance(given, dict) and given.get("$kind") == "each" else given
        return source if isinstance(first, dict) else self._values.call(owner, source)

    def _applied(self, function: str, callee: Spec) -> str:
        args, parameters, rest = callee["args"], callee["parameters"], callee["rest"]
        leading = [name for name, kind in parameters or () if kind in ("normal", "positional")]
        if not args:
            return f"{function}()" if parameters is not None else f"{self.script.helper('by_name')}({function}, {{}})"
        if parameters is None or (args.get(rest) and not set(leading) <= args.keys()):
            named = ", ".join(f"{name!r}: {self._argument(name, value, callee)}" for name, value in args.items())
            return f"{self.script.helper('by_name')}({function}, {{{named}}})"
        keywords, sources = dict(args), []
        only_by_position = {name for name, kind in parameters if kind == "positional"}
        for name in leading:
            # Compiled functions, whose defaults are unknown, often take no keywords.
            has_default = name in callee["defaults"] and name not in only_by_position
            if name not in keywords or (has_default and not args.get(rest)):
                break
            sources.append(self._argument(name, keywords.pop(name), callee))
        if rest in keywords and rest not in leading:
            items = self._argument(rest, keywords.pop(rest), callee)
            sources.append(items[1:-1] if isinstance(args[rest], list) else f"*{items}")
        return f"{function}({', '.join(filter(None, [*sources, *self._keywords(keywords, callee)]))})"

    def _keywords(self, args: Spec, callee: Spec) -> List[str]:
        sources = {name: self._argument(name, value, callee) for name, value in args.items()}
        return [
            f"{name}={source}" if is_name(name) else f"**{{{name!r}: {source}}}" for name, source in sources.items()
        ]

    def _argument(self, name: str, value: Json, callee: Spec) -> str:
        self._values.takes = callee["takes"][name]
        return self._values.of(value)
