"""Which edition of the witness the host wants. A receipt is replayed with the one that it holds."""

import os

EDITION = int(os.environ.get("TOOLROSELLA_WITNESS", "2"))
