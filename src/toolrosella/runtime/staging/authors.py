"""The authors' files: under their own spelling in a user's call, and under their plain names in a receipt."""

import os

from toolrosella.guests.protocol.stand_ins import OF_THE_AUTHORS
from toolrosella.runtime.calls import CallError
from toolrosella.runtime.staging.call_files import CallFiles, Use
from toolrosella.toolkit.model import AUTHORS


def expose(stage: CallFiles, text: str, use: Use) -> None:
    plain = text.removeprefix(AUTHORS)
    name = os.path.normpath(plain)
    is_inside = not (name.startswith(("/", "../")) or name == "..")
    if is_inside and any(stage.show_from(base, text, name, OF_THE_AUTHORS, use) for base in stage.paths.authors):
        stage.named.rewritten.setdefault(text, OF_THE_AUTHORS + plain)
    elif " " not in text:  # else it is prose that happens to begin so
        raise CallError("FileNotFoundError", f"The toolkit has no {text}. describe_tool shows its examples' files.")


def expose_for_receipt(stage: CallFiles, text: str, name: str, use: Use) -> None:
    files, source = stage.paths.authors
    if use == "target":
        stage.run.remove(name)
    elif stage.run.has_unpublished(name):
        stage.named.inputs[text] = f"{stage.run.path}/{name}"
    else:
        bases = [files] if use == "output" else [files, source]
        any(stage.show_from(base, text, name, "", use) for base in bases)
    stage.make_way(name, use)
