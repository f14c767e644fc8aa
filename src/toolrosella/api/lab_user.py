"""A program: the process of one user of a lab server, which the front starts."""

import asyncio
import gc
import pickle
import socket
import sys
import threading
from contextlib import ExitStack

from toolrosella.api.serving import open_toolbox
from toolrosella.gateway import Gateway
from toolrosella.runtime import Runtime
from toolrosella.server import build_server
from toolrosella.server.http import mcp_app
from toolrosella.server.lab.front import Terms
from toolrosella.server.lab.relay import serve_relayed
from toolrosella.server.lab.shares import Governor
from toolrosella.server.lab.toolbox import LabToolbox
from toolrosella.server.page.routes import routes_for
from toolrosella.server.page.views import Views
from toolrosella.server.user_files import UserFiles, reading_uploads

_EARLIER = ["your earlier calls"]


async def _serve(control: socket.socket, terms: Terms, cleanup: ExitStack) -> None:
    assert terms.share
    toolbox = open_toolbox(terms.name, reading_uploads(terms.policy, terms.store), terms.store, cleanup)
    if terms.is_restarted and isinstance(toolbox, Gateway):
        toolbox.note_earlier(_EARLIER)
    elif terms.is_restarted and isinstance(toolbox, Runtime):
        toolbox.note_loss("Your grants were changed, or your process on the server was lost.", _EARLIER)
    files = UserFiles(toolbox.session, terms.share.upload, terms.share.disk)
    threading.Thread(target=Governor(terms.share, files.held).run, daemon=True).start()
    server = build_server(LabToolbox(toolbox, files), job_after=terms.job_after)
    app = mcp_app(server, routes_for(Views(terms.store, terms.name), files))
    gc.freeze()
    async with server.session_manager.run():
        await serve_relayed(control, app)


if __name__ == "__main__":
    with ExitStack() as stack, socket.socket(fileno=int(sys.argv[1])) as from_the_front:
        asyncio.run(_serve(from_the_front, pickle.load(sys.stdin.buffer), stack))
