"""Learn where in a face the identity lies, keep only those places, and recognise people from them.

The public names are listed in `__init__.pyi`. Each is imported on first use, so that recognition
never pays for scikit-learn or Numba.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
