"""The `turaco` command."""

import os
import signal
import sys

from turaco import _turaco


def main() -> None:
    # The command handles Ctrl-C itself, and Python would add a traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.environ.setdefault("TURACO_PYTHON", sys.executable)
    sys.exit(_turaco.main(sys.argv))


if __name__ == "__main__":
    main()
