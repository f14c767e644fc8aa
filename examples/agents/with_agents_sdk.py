"""Give a toolkit to the OpenAI Agents SDK over MCP.

    pip install openai-agents
    python examples/agents/with_agents_sdk.py TOOLKIT "QUESTION" MODEL

It reads OPENAI_API_KEY, and OPENAI_BASE_URL for another vendor or a local model.
"""

import asyncio
import sys

from agents import Agent, OpenAIChatCompletionsModel, Runner, set_tracing_disabled
from agents.mcp import MCPServerStdio
from openai import AsyncOpenAI

from toolrosella.api import Policy, connect


async def answer(toolkit: str, question: str, model: str) -> str:
    set_tracing_disabled(True)  # the SDK would otherwise upload every call and result
    entry = connect("claude-desktop", toolkit, action="print", policy=Policy().reading_here()).entry
    async with MCPServerStdio(entry, client_session_timeout_seconds=120) as server:
        agent = Agent(
            name="scientist",
            instructions="Answer with the tools. find_tools searches those that are not listed.",
            model=OpenAIChatCompletionsModel(model, AsyncOpenAI()),
            mcp_servers=[server],
        )
        return (await Runner.run(agent, question, max_turns=20)).final_output


if __name__ == "__main__":
    print(asyncio.run(answer(*sys.argv[1:])))
