"""Whether a call may go ahead."""

from dataclasses import dataclass, field

from toolrosella.runtime import code, risk
from toolrosella.runtime.builtins import RUN_CODE
from toolrosella.runtime.calls import Ask
from toolrosella.runtime.policy import Policy
from toolrosella.runtime.state import State
from toolrosella.runtime.turns import Turn
from toolrosella.text import clean
from toolrosella.toolkit.model import JsonObject, Tool


@dataclass
class Consent:
    """For one call. `decisions` says how each of its risks was settled."""

    toolkit: str
    tool: Tool
    args: JsonObject
    policy: Policy
    ask: Ask | None
    decisions: dict[str, str]
    if_connecting: dict[str, str] = field(default_factory=dict)  # the risks to ask about if it opens a connection

    def open_among(self, risks: dict[str, str]) -> dict[str, str]:
        """Those that no standing grant covers."""
        self.decisions |= {name: "granted" for name in risks if self.policy.allows(name)}
        return {name: phrase for name, phrase in risks.items() if not self.policy.allows(name)}

    async def obtained_for(self, tools: list[Tool], more: dict[str, str], state: State, turn: Turn) -> bool:
        """Whether the user had to be asked. Other calls go ahead meanwhile, and may bring a new risk."""
        has_asked = False
        while risks := self._unsettled(tools, more, state):
            async with turn.given_up():
                await self.obtain(risks)
            has_asked = True
        return has_asked

    def _unsettled(self, tools: list[Tool], more: dict[str, str], state: State) -> dict[str, str]:
        risks = dict(more)
        for tool in tools if self.policy.sandbox else ():
            risks |= risk.standing_risks(tool)
        if any(tool is RUN_CODE for tool in tools):
            risks |= code.code_risks(self.policy, state.worker)
        if "network" in risks and not self.policy.allows("network"):
            # One of its examples needed the network, and this call may not.
            self.if_connecting = {"network": risks.pop("network")} | code.risks_after_code(tools, state.worker)
        return {name: phrase for name, phrase in self.open_among(risks).items() if name not in self.decisions}

    async def obtain(self, risks: dict[str, str]) -> None:
        """Raises unless the user says yes."""
        answer = await self.ask(risk.question_about(self.toolkit, self.tool, self.args, risks)) if self.ask else None
        self.decisions |= dict.fromkeys(risks, {True: "approved", False: "declined", None: "refused"}[answer])
        if not answer:
            raise risk.refusal(self.tool.name, risks, answer)


def overwriting(paths: list[str]) -> dict[str, str]:
    return {"overwrite": f"would replace {clean(', '.join(paths), 500)}"} if paths else {}
