"""The library's logger. It is silent until the program sets up logging."""

import logging

log = logging.getLogger("evostream")
log.addHandler(logging.NullHandler())
