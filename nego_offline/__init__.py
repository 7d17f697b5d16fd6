"""Turn negotiation logs into a negotiating agent."""

import lazy_loader

# The public names are listed in __init__.pyi. They load on first use, because torch takes seconds to import.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
