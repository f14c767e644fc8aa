"""Register a toolkit's functions with AutoGen, as RepoMaster registers its own.

    pip install "autogen[openai]"
    python examples/agents/with_autogen.py TOOLKIT "QUESTION" MODEL

It reads OPENAI_API_KEY, and OPENAI_BASE_URL for another vendor or a local model.
"""

import sys

from autogen import ConversableAgent, LLMConfig, register_function

from toolrosella.api import Policy, open_tools


def answer(toolkit: str, question: str, model: str) -> str:
    scientist = ConversableAgent(
        "scientist",
        system_message="Answer with the tools. find_tools searches those that are not listed.",
        llm_config=LLMConfig({"api_type": "openai", "model": model}),
        human_input_mode="NEVER",
    )
    executor = ConversableAgent(
        "executor", human_input_mode="NEVER", is_termination_msg=lambda message: not message.get("tool_calls")
    )
    with open_tools(toolkit, policy=Policy().reading_here()) as tools:
        for function in tools.functions():
            register_function(function, caller=scientist, executor=executor, description=function.__doc__)
        return executor.initiate_chat(scientist, message=question, max_turns=20, silent=True).summary


if __name__ == "__main__":
    print(answer(*sys.argv[1:]))
