"""Start one of the guest's programs: `python boot.py MODULE [ARGUMENT...]`.

The guest is loaded by its path, so nothing of ours is installed in the environment or can shadow one of its modules.
"""

import importlib
import importlib.util
import os
import sys

PACKAGE = "_toolrosella_guest"


def main() -> None:
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(folder)]
    guests = os.path.dirname(folder)
    spec = importlib.util.spec_from_file_location(
        PACKAGE, os.path.join(guests, "__init__.py"), submodule_search_locations=[guests]
    )
    assert spec is not None
    sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
    importlib.import_module(PACKAGE + ".python." + sys.argv[1]).main(sys.argv[2:])


if __name__ == "__main__":
    main()
