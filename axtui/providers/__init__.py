"""Model providers: one package per wire protocol, behind `base.Provider`."""

import sys

# httpx imports its command line, and with it click, rich and Pygments, unless that import fails.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
