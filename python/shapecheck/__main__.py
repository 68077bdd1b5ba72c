"""The `shapecheck` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python would only note an interrupt, and act on it once the command is over.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["shapecheck", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
