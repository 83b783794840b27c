"""The `npvar` command."""

import signal
import sys

from . import _native


def main() -> None:
    """Run the command with this process's arguments, and exit with its status."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's own handler would wait for the run to end
    sys.exit(_native.main(["npvar", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
