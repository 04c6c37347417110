"""The errors a user can cause. Each message gives the value, the expectation and the remedy."""


class FacesieveError(ValueError):
    """Bad input or usage. The command line prints the message and exits with 2."""


class PhotoError(FacesieveError):
    """One photo cannot be read. A batch names it and goes on."""


class NoFaceError(PhotoError):
    """A photo was read, but holds no face that can be used."""


class ModelFileError(FacesieveError):
    """A model file is missing, damaged, foreign or from a newer release."""


class DownloadError(FacesieveError):
    """The detector or the demo's photos cannot be fetched."""
