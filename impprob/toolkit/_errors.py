"""The library's own family of errors."""


class ImpprobError(Exception):
    """Base of every error that the library raises on purpose."""


class InvalidValueError(ImpprobError, ValueError):
    """An argument is of the right kind, but its value cannot be used."""


class InvalidTypeError(ImpprobError, TypeError):
    """An argument is of the wrong kind."""


class UnsupportedError(ImpprobError, TypeError):
    """The model cannot bound this event or gamble."""


class TooLargeError(InvalidValueError):
    """The work would not fit, and was refused before it began."""


class DependenceError(InvalidValueError):
    """Models that come from one source were combined as if independent."""


class SolverError(ImpprobError, RuntimeError):
    """The linear programme solver did not reach an optimum, so there is no answer."""
