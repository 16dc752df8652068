"""Sizes the pages of a list by their bytes. The API server's `limit` counts only objects."""

#: Decoding holds the GIL, so a page is what other threads may have to wait for.
_MOST_OBJECTS = 200
_MOST_BYTES = 2 * 1024 * 1024
#: One object is never split. This is far more than etcd stores.
LARGEST_REPLY = 32 * 1024 * 1024


class PageSize:
    def __init__(self) -> None:
        self.limit = _MOST_OBJECTS

    @property
    def most_bytes(self) -> int:
        """A larger page is abandoned, and asked for again after `shrink`."""
        return _MOST_BYTES if self.limit > 1 else LARGEST_REPLY

    def shrink(self) -> bool:
        """False if a page cannot be any smaller."""
        could, self.limit = self.limit > 1, max(1, self.limit // 8)
        return could

    def follow(self, page_bytes: int) -> None:
        """Grows again once the large objects are past."""
        if page_bytes < _MOST_BYTES // 4:
            self.limit = min(_MOST_OBJECTS, 2 * self.limit)
