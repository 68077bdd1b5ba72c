import logging
import sys

from .command import main
from .models.catalog import MODELS
from .tools import TOOLS

if __name__ == "__main__":
    # The peers log each node that they cannot infer, which would be timed too.
    logging.disable()
    sys.exit(main(sys.argv[1:], MODELS, TOOLS))
