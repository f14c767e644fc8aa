"""What the host and its guests must agree on. Like the Python guest, it needs only the standard library of 3.6."""

import os

GUESTS = os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + os.sep  # the folder of all guests
