"""Whether a call may go ahead."""

from dataclasses import dataclass

from toolrosella.runtime import risk
from toolrosella.runtime.calls import Ask
from toolrosella.runtime.policy import Policy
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

    def open_among(self, risks: dict[str, str]) -> dict[str, str]:
        """Those that no standing grant covers."""
        self.decisions |= {name: "granted" for name in risks if self.policy.allows(name)}
        return {name: phrase for name, phrase in risks.items() if not self.policy.allows(name)}

    async def obtain(self, risks: dict[str, str]) -> None:
        """Raises unless the user says yes."""
        answer = await self.ask(risk.question_about(self.toolkit, self.tool, self.args, risks)) if self.ask else None
        self.decisions |= dict.fromkeys(risks, {True: "approved", False: "declined", None: "refused"}[answer])
        if not answer:
            raise risk.refusal(self.tool.name, risks, answer)


def overwriting(paths: list[str]) -> dict[str, str]:
    return {"overwrite": f"would replace {clean(', '.join(paths), 500)}"} if paths else {}
