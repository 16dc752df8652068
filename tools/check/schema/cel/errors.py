"""The two ways in which an expression gives no value."""


class EvaluationError(Exception):
    """The expression fails on these values, as it does in the API server."""


class CannotEvaluate(Exception):
    """What the API server would answer is not known. The message gives the reason."""


class UnknownInput(CannotEvaluate):
    """The expression could be run, but its result depends on a value that is not known."""


class ExtraMissing(CannotEvaluate):
    """The library is not installed, so no expression can be evaluated."""


#: Starts the message of a function's ValueError where the API server's function would succeed.
BEYOND_US = "Keelhook cannot compute"
NEEDS_EXTRA = "needs the extra keelhook[cel]; install it"
