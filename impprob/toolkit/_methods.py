"""How the accuracy of parts decides the accuracy of the whole."""

from impprob.toolkit._types import Method

METHODS: tuple[Method, ...] = ("exact", "outer", "sampled")


def weakest(*methods: Method) -> Method:
    """The method of a result that is built from results with these methods."""
    return max(methods, key=METHODS.index, default="exact")
