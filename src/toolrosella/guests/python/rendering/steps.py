"""Steps as statements. The host's adapters/python/rendering.py says what a step and a callee hold."""

from typing import Callable, List

from ...protocol.columns import Table
from ...protocol.values import Json, Spec
from ..values.script import ScriptParts, is_name
from ..values.spelling import Speller
from ..worker.operating import CONVERSIONS, OPERATORS, SYNONYMS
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


class Writer:
    def __init__(self, job: Spec, read: Callable[[str, Spec], Table]) -> None:
        self._job, self._runs_programs = job, False
        self.script = ScriptParts(job["config"].get("packages", []), job["prefixes"])
        self._research = Research(self.script, job["folder"], job["config"].get("loose", {}))
        self.script.written_out = self._research.lifted
        self._values = Speller(self.script, read, job["has_polars"])

    def text(self) -> str:
        return self.script.text(opening(self._job["config"], self._job["folder"], self._runs_programs))

    def write(self, step: Spec) -> None:
        script = self.script
        for copy, file in step["copies"].items():
            script.statements.append(self._values.call("shutil.copyfile", repr(file), repr(copy)))
        source = self._expression(step)
        if step["fails"]:
            script.statements.append(f"{script.helper('must_fail')}(lambda: {source})")
        elif step["name"] is None:
            script.statements.append(f"{script.helper('show')}({source})")
        else:
            variable = self._values.variables[step["name"]] = script.new_name(step["name"])
            source = f"{script.helper('kept')}({source})" if step["is_reread"] else source
            script.statements.append(f"{variable} = {source}")

    def _expression(self, step: Spec) -> str:
        self._values.takes, args = (), step["args"]
        if step["tool"] == "inspect":
            source = self._values.part(self._values.of(args["handle"]), args.get("path") or "")
            if args.get("save"):
                self.script.statements.append(f"{self.script.helper('save')}({source}, {args['save']!r})")
            return source
        if step["tool"] == "operate":
            return self._operation(args)
        if step["line"]:
            self._runs_programs = True
            return self._values.call("subprocess.check_output", repr(step["line"]), shell=True) + ".decode()"
        return self._call(step["callee"])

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
        return source if isinstance(given, dict) else self._values.call(owner, source)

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
