"""Joining what reading, surveying and observing found."""

from msgspec.structs import replace

from toolrosella import rules
from toolrosella.convert.generate import wording
from toolrosella.convert.generate.chains import hinted_chain, refers_to_steps, shows_usual_use, usual_chains
from toolrosella.convert.generate.forms import simplified, takes_of_all
from toolrosella.convert.generate.functions import hinted_function, tool_name_of
from toolrosella.convert.generate.matching import Subject, Subjects
from toolrosella.convert.generate.names import tool_names
from toolrosella.convert.generate.samples import best_first
from toolrosella.convert.generate.schemas import input_schema
from toolrosella.evidence.model import Candidate, Sample
from toolrosella.text import clean
from toolrosella.toolkit.findings import Symbol
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import JsonObject, Step, Tool

_TAUGHT = rules.group("ranking", "points")["taught"].value


def generate(symbols: list[Symbol], samples: list[Sample], hints: Hints) -> list[Candidate]:
    """A candidate for each piece of code and each chain, best first."""
    subjects = Subjects(symbols, samples)
    maker = _Maker(subjects, hints)
    made = {subject: maker.candidate(subject) for subject in subjects.all}

    def lookup(path: str) -> Tool | None:
        subject = subjects.at(path)
        return made[subject].tool if subject else None

    candidates = list(made.values())
    candidates += usual_chains([maker.plainer(each) for each in samples if shows_usual_use(each)], lookup)
    candidates += [hinted_chain(chain, lookup) for chain in {chain.name: chain for chain in hints.chains}.values()]
    functions = {tool_name_of(function.name): function for function in hints.functions}
    candidates += map(hinted_function, functions.values())
    owners = {symbol.target: symbol.owner for symbol in symbols}
    names = tool_names(
        [candidate.tool for candidate in candidates], owners, {name: name for name in functions} | hints.names
    )
    named = [replace(each, tool=replace(each.tool, name=name)) for each, name in zip(candidates, names, strict=True)]
    return _ordered(named, hints)


def _ordered(candidates: list[Candidate], hints: Hints) -> list[Candidate]:
    promoted = set(hints.promote)

    def order(candidate: Candidate) -> tuple[bool, bool, bool, float, str]:
        tool = candidate.tool
        is_promoted = not promoted.isdisjoint((tool.target, *tool.aliases))
        return tool.status == "failed", not is_promoted, not candidate.foremost, -tool.score, tool.target

    return sorted(candidates, key=order)


def _in_one_call(sample: Sample, constructor: Subject | None) -> Sample:
    """An object that is built only to have its method called becomes that call's `self`."""
    if constructor is None or len(sample.steps) != 2:
        return sample
    build, call = sample.steps
    others = {name: value for name, value in call.args.items() if name != "self"}
    is_own = build.tool in constructor.paths and call.tool.startswith(tuple(f"{path}." for path in constructor.paths))
    if not is_own or call.args.get("self") != {"$step": build.name} or refers_to_steps(others):
        return sample
    return replace(sample, steps=[replace(call, args={"self": build.args} | others)])


class _Maker:
    def __init__(self, subjects: Subjects, hints: Hints) -> None:
        self._subjects = subjects
        self._takes = takes_of_all(subjects)
        # Later hints win, and a person's win over a model's.
        described = sorted(hints.descriptions, key=lambda each: each.by == "user")
        self._described = {subjects.at(each.target): each for each in described}

    def candidate(self, subject: Subject) -> Candidate:
        symbol, constructor = subject.symbol, self._subjects.constructor_of(subject)
        owner = self._subjects.at(symbol.owner) if symbol.owner else None
        samples = [_in_one_call(self.plainer(each), constructor) for each in best_first(subject.samples)]
        schema, renamed = input_schema(subject, self._takes[subject], samples, constructor)
        told = self._described.get(subject)
        notes = [*symbol.notes, "Its description is model-written."] if told and told.by == "model" else symbol.notes
        is_taught = any(each.origin.kind == "hint" for each in subject.samples)
        tool = Tool(
            name="",
            target=symbol.target,
            kind=symbol.kind,
            worker=symbol.worker,
            description=wording.description(
                symbol, owner.symbol if owner else None, samples, told.text if told else ""
            ),
            input_schema=schema,
            status="failed" if symbol.load_error else "untested",
            reason=clean(symbol.load_error, 500),
            identity=symbol.identity,
            aliases=symbol.aliases,
            binding=self._binding(subject) | ({"constructor": self._binding(constructor)} if constructor else {}),
            renamed=renamed,
            documentation=clean(symbol.documentation, wording.MAX_DOCUMENTATION),
            keywords=symbol.keywords,
            context=wording.context(subject.samples),
            score=symbol.score + (_TAUGHT if is_taught else 0),
            headline=symbol.headline,
            does_work=symbol.does_work and symbol.kind != "constructor",
            effects=symbol.effects,
            notes=[wording.one_line(note, 300) for note in notes],
        )
        return Candidate(tool=tool, samples=samples, foremost=symbol.foremost or is_taught)

    def plainer(self, sample: Sample) -> Sample:
        return replace(sample, steps=[self._plainer_step(step) for step in sample.steps])

    def _plainer_step(self, step: Step) -> Step:
        subject = self._subjects.at(step.tool)
        if subject is None:
            return step
        spread = next((each.name for each in subject.symbol.parameters if each.kind == "var_positional"), "")
        return replace(step, args=simplified(step.args, self._takes[subject], spread))

    def _binding(self, subject: Subject) -> JsonObject:
        takes = self._takes[subject]
        return subject.symbol.binding | ({"takes": takes} if takes else {})
