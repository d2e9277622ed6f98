"""The `turaco` command."""

import signal
import sys

from turaco import _turaco


def main() -> None:
    # The command handles Ctrl-C itself, and Python would add a traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_turaco.main(sys.argv))


if __name__ == "__main__":
    main()
