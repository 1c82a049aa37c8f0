"""The vendor's log, which goes to Python's logger `opbuild.kernel` at debug level."""

import logging
from typing import Any


def debug(log_msg: Any, *log_paras: Any) -> None:
    logging.getLogger("opbuild.kernel").debug(log_msg, *log_paras)


info = warn = error = event = debug_full = info_full = warn_full = error_full = debug
