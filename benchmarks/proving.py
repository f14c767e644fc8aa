"""How many of the callables that a library's own tests and docs call are verified, and why the others are not.

    toolrosella prove NAME --all && python benchmarks/proving.py NAME ...

A callable counts if the tracer saw the authors' evidence call it, whether or not that call could be recorded. Those
that the evidence names, and that no run was seen to reach, are counted apart.
"""

import re
import sys
from collections import Counter

from toolrosella.api import Store
from toolrosella.convert.findings_cache import cached_findings
from toolrosella.toolkit.model import NOT_THE_AUTHORS

CAUSES_SHOWN = 12


def cause_of(tool):
    """Its reason, without the names and numbers that are its own."""
    return " ".join(re.sub(r"\S*[\d_./(]\w\S*|`[^`]*`", "X", tool.reason).split()[:14])


def main():
    causes = Counter()
    for name in sys.argv[1:]:
        toolkit = Store.default().open(name)
        samples = [sample for found in cached_findings(toolkit) for sample in found.observation.samples]
        seen = {each.identity or each.target for each in samples if each.origin.kind not in NOT_THE_AUTHORS}
        tools = [tool for tool in toolkit.manifest.tools if tool.kind not in ("script", "chain")]
        called = [tool for tool in tools if tool.key in seen]
        named = [tool for tool in tools if tool.key not in seen and " names it," in tool.reason]
        verified = sum(tool.verified for tool in called)
        causes.update(cause_of(tool) for tool in called if not tool.verified)
        share = f"{verified} of {len(called)} called are verified ({verified / len(called):.0%})"
        print(f"{name}: {share}; {len(named)} more are only named, of {len(tools)} in all")
    for cause, count in causes.most_common(CAUSES_SHOWN):
        print(f"{count:5} {cause}")


if __name__ == "__main__":
    main()
