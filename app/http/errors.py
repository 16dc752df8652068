"""A request that cannot be answered, as opposed to an object that is denied."""


class BadRequest(Exception):
    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status
