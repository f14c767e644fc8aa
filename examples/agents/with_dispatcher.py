"""Function schemas and a dispatcher, as in OpenAgents: no framework, only the model's own API.

    pip install openai
    python examples/agents/with_dispatcher.py TOOLKIT "QUESTION" MODEL

It reads OPENAI_API_KEY, and OPENAI_BASE_URL for another vendor or a local model.
"""

import sys

from openai import OpenAI

from toolrosella.api import Policy, open_tools

MOST_TURNS = 20


def answer(toolkit: str, question: str, model: str) -> str:
    client, messages = OpenAI(), [{"role": "user", "content": question}]
    with open_tools(toolkit, policy=Policy().reading_here()) as tools:
        for _ in range(MOST_TURNS):
            response = client.chat.completions.create(model=model, messages=messages, tools=tools.schemas("openai"))
            message = response.choices[0].message
            if not message.tool_calls:
                return message.content
            messages.append(message.model_dump(exclude_none=True))
            for call in message.tool_calls:
                reply = tools.dispatch(call.function.name, call.function.arguments)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": reply})
    raise SystemExit(f"No answer after {MOST_TURNS} turns.")


if __name__ == "__main__":
    print(answer(*sys.argv[1:]))
