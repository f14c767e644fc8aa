"""Which files of evidence to run, round by round: each tool that still lacks a sample asks for its next one."""

import os
from typing import Any, Dict, Iterator, List, NamedTuple, Set

from .quota import Quota

TAUGHT = ("hint", "model")
_CHECKING = ("doctest", "test")
_AS_GOOD = 2  # a tool takes any of its next so many files, if another tool has asked for that one already


class Snippet(NamedTuple):
    source: str
    line: int
    want: str  # what a doctest says that it prints
    context: str  # the prose above it


class EvidenceJob:
    def __init__(self, evidence: Dict[str, Any], source: str) -> None:
        self.kind: str = evidence["kind"]
        self.file: str = evidence["file"]
        self.is_whole: bool = not evidence.get("aimed")  # all of it is to run, whichever tools ask for it
        self.module: str = evidence.get("module", "")
        self.code: str = evidence.get("code", "")
        self.passages = [[Snippet(*each) for each in passage] for passage in evidence.get("passages", ())]
        self.argv: List[str] = evidence.get("argv", [])
        self.stand_ins: Dict[str, str] = evidence.get("stand_ins", {})  # for files that it names and that are not there
        self.lacks: Set[str] = set()  # those of them that it has failed for
        self._path = os.path.join(source, self.file)

    @property
    def resumes(self) -> bool:
        """Whether its examples are independent, so that a later turn can go on where one stopped."""
        return self.kind in _CHECKING

    def text(self) -> str:
        """Only to look for names in, so its encoding does not matter."""
        try:
            with open(self._path, encoding="latin-1") as file:
                return file.read(1 << 20)
        except OSError:
            return self.code


class Turn:
    """One run of a file."""

    def __init__(self, job: EvidenceJob, aims: List[str], is_patient: bool) -> None:
        self.job, self.aims, self.is_patient = job, aims, is_patient
        self.is_whole = job.is_whole
        self.on_stand_ins = False
        self.matters = job.kind == "readme"  # or a headline tool counts on it
        self.headlines: List[str] = []  # those of its aims that have no sample yet
        self.done: Set[str] = set()  # examples not to run again, should it have to resume
        self.starts = 0
        self.stem = ""  # of the file of its notes


class Agenda:
    """What a round holds follows from what the earlier rounds found, and not from how long they took."""

    def __init__(self, jobs: List[EvidenceJob], wishes: List[Dict[str, Any]], quota: Quota) -> None:
        self._jobs, self._quota = jobs, quota
        by_file: Dict[str, List[EvidenceJob]] = {}
        for job in jobs:
            by_file.setdefault(job.file, []).append(job)
        self._leads = {
            each["tool"]: [job for file in each["files"] for job in by_file.get(file, ())] for each in wishes
        }
        self._all_leads = {tool: list(leads) for tool, leads in self._leads.items()}
        self._foremost = [each["tool"] for each in wishes if each["foremost"]]
        self._others = [each["tool"] for each in wishes if not each["foremost"]]
        self._headline = {each["tool"] for each in wishes if each["headline"]}
        self._waited_for: Set[str] = set()
        self._checked: Set[str] = set()  # the tools that have had a file of tests or doctests
        self._run: Set[EvidenceJob] = set()

    def rounds(self) -> Iterator[List[Turn]]:
        """What was taught and the README, the evidence of the foremost tools, that of the others, and the rest."""
        opening = [job for job in self._jobs if job.is_whole and job.kind in (*TAUGHT, "readme")]
        for tools in (self._foremost, self._others):
            turns = self._round(tools, opening, is_first=True)
            while turns:
                yield turns
                turns = self._round(tools, [], is_first=False)
            opening = []
        yield [Turn(job, [], False) for job in self._jobs if job.is_whole and job not in self._run]
        yield self._on_stand_ins()

    def _on_stand_ins(self) -> List[Turn]:
        """The last resort of a tool: its tutorial on other data, which cannot verify it."""
        aims: Dict[EvidenceJob, List[str]] = {}
        for tool, leads in self._all_leads.items():
            for job in [job for job in leads if job.lacks and not self._quota.has_sample(tool)][:1]:
                aims.setdefault(job, []).append(tool)
        turns = [Turn(job, tools, False) for job, tools in aims.items()]
        for turn in turns:
            turn.on_stand_ins = turn.matters = True
            turn.is_whole = False
        return turns

    def lacking_headlines(self, turn: Turn) -> List[str]:
        return [tool for tool in turn.aims if tool in self._headline and not self._quota.has_sample(tool)]

    def was_cut_short(self, turn: Turn) -> None:
        """A headline tool tries one other file, and then waits for this one. It waits in vain only once."""
        for tool in self.lacking_headlines(turn):
            if turn.is_patient:
                self._waited_for.add(tool)
            elif tool not in self._waited_for:
                self._leads[tool].insert(1, turn.job)

    def _round(self, tools: List[str], opening: List[EvidenceJob], is_first: bool) -> List[Turn]:
        chosen = list(opening)
        wanted = {tool: self._wanted(tool) for tool in tools}
        for tool, leads in wanted.items():
            # To have its sample checked, a lesser tool only joins a file that runs anyway.
            asks = leads and (tool in self._headline or not self._quota.has_sample(tool))
            if asks and not any(job in chosen for job in leads[:_AS_GOOD]):
                chosen.append(leads[0])
        turns = [Turn(job, [tool for tool in tools if job in wanted[tool]], job.kind in TAUGHT) for job in chosen]
        for turn in turns:
            lacking = turn.headlines = self.lacking_headlines(turn)
            turn.matters |= bool(lacking)
            if not is_first and not self._waited_for.issuperset(lacking):
                turn.is_patient, turn.is_whole, turn.aims = True, False, lacking  # lesser tools are not waited for
            if turn.is_whole:
                self._run.add(turn.job)
            self._checked.update(turn.aims if turn.job.resumes else ())
            for tool in self._leads if turn.is_whole else turn.aims:
                self._leads[tool] = [job for job in self._leads[tool] if job is not turn.job]
        return turns

    def _wanted(self, tool: str) -> List[EvidenceJob]:
        """With a sample that nobody checked, it wants one file that might check it."""
        leads = self._leads[tool]
        if not self._quota.has_sample(tool):
            return list(leads)
        if tool in self._checked or not self._quota.is_worth_checking(tool):
            return []
        return [job for job in leads if job.resumes]
