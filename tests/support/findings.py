"""Short ways to write symbols and samples."""

from toolrosella.convert.generate import generate
from toolrosella.convert.purpose import with_purpose
from toolrosella.evidence.model import Findings, Sample, Survey
from toolrosella.toolkit.findings import CodeReport, Parameter, Symbol
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import Origin, Step, Witness


def symbol(target, *parameters, kind="function", **more):
    """A parameter given by its name alone is required."""
    whole = [Parameter(name=each, required=True) if isinstance(each, str) else each for each in parameters]
    owner = target.rpartition(".")[0] if kind == "method" else ""
    return Symbol(**{"target": target, "kind": kind, "worker": "w", "parameters": whole, "owner": owner} | more)


def sample(target, args, kind="doctest", before=(), line=1, **more):
    fields = {
        "target": target,
        "origin": Origin(kind=kind, file=f"{kind}.txt", line=line),
        "steps": [*before, Step(tool=target, args=args)],
        "expected": Witness(value=1),
    }
    return Sample(**fields | more)


def candidates(symbols, samples=(), prominence=None, **hints):
    report = CodeReport(language="any", prominence=prominence or {})
    (found,) = with_purpose([Findings(report=report, survey=Survey(symbols=list(symbols)))], Hints(**hints))
    return generate(found.survey.symbols, list(samples), Hints(**hints))


def only(*args, **more):
    (candidate,) = candidates(*args, **more)
    return candidate
