"""Find, show and use the modes of variation of a sample."""

# Once the main thread has ended this can no longer be imported, yet other threads may fit on.
import concurrent.futures.thread  # noqa: F401

import lazy_loader

# The public names are listed in __init__.pyi and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.1.0"
