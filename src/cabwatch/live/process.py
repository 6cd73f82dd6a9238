"""A session as the whole of a process: its signals, its log and its exit."""

import logging
import os
import signal
import time
import traceback
from collections.abc import Callable
from typing import NoReturn

from cabwatch.errors import CabwatchError
from cabwatch.live.session import Session
from cabwatch.live.terminal import Terminal

STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
PRINTING_S = 0.3


def run_to_exit(make_session: Callable[[Terminal], Session], as_json: bool) -> NoReturn:
    """Run until the source ends or a signal comes. Further signals do not interrupt the saving."""
    terminal = Terminal(as_json)
    log = logging.getLogger("cabwatch.live")
    log.setLevel(logging.INFO)
    log.addHandler(terminal)
    status = 1
    try:
        session = make_session(terminal)
        for number in STOP_SIGNALS:
            if number == signal.SIGINT or signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
                signal.signal(number, lambda *_: setattr(session.feed, "stopped", True))
        session.run()
        status = 0
    except (CabwatchError, OSError) as error:
        log.error("%s", error)
    except Exception:
        log.error("%s", traceback.format_exc())
    terminal.drain(time.monotonic() + PRINTING_S)
    # Python's own shutdown could hang or crash on a thread that is stuck in a camera or sound driver.
    os._exit(status)
