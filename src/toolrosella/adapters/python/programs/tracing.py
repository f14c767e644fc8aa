"""Scripts as evidence for the functions that they call, which they do only when given their arguments."""

from msgspec.structs import replace

from toolrosella.adapters.programs.authors import lines_shown
from toolrosella.adapters.programs.lines import find_scripts, names_of
from toolrosella.evidence.made_up.files import InputFiles
from toolrosella.evidence.program import Program
from toolrosella.repository.files import RepositoryFiles
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import Evidence
from toolrosella.toolkit.hints import Hints


def with_arguments(context: Context, evidence: list[Evidence], programs: list[Program], hints: Hints) -> list[Evidence]:
    """Each program among the evidence gets the words of its authors' first line. One that has none is left out."""
    files = {each.file for each in evidence if each.kind in ("script", "example")}
    wanted = [program for program in programs if program.file in files]
    if not wanted:
        return evidence
    inputs = InputFiles(RepositoryFiles(context.toolkit.source), context.toolkit.files)
    words: dict[str, list[str]] = {program.file: [] for program in wanted if _can_run_bare(program)}
    scripts = find_scripts(inputs.repository, names_of(wanted), hints.skip)
    for shown in reversed([line for script in scripts for line in lines_shown(script, wanted, inputs)]):
        for trial in shown.trials[:1]:
            line, program = trial.lines[-1], shown.program
            has_streams = any(program.name_of(role) in line.args for role in ("stdin", "source"))
            is_outside = any((inputs.kept / word).is_file() for word in line.words if word.startswith("examples/"))
            if len(trial.lines) == 1 and trial.origin.kind != "rule" and not has_streams and not is_outside:
                words[program.file] = line.words
    idle = {program.file for program in wanted} - set(words)
    return [
        replace(each, argv=words.get(each.file, [])) if each.kind in ("script", "example") else each
        for each in evidence
        if each.file not in idle or each.kind not in ("script", "example")
    ]


def _can_run_bare(program: Program) -> bool:
    needs = (each for each in program.arguments if each.role not in ("stdin", "source", "sink"))
    return not program.words and not any(each.required or (each.role and each.default is None) for each in needs)
