"""`python -m toolrosella`."""

from toolrosella.cli import main

raise SystemExit(main())
