"""Outside test data, which lives beside the checkout and may be absent."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"

_WHY = "needs upstream's CRDs and recorded replies in ../shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason=_WHY)


def shared(*parts):
    """A path in ../shared. Skips the test where that is absent."""
    if not SHARED.is_dir():
        pytest.skip(_WHY)
    return SHARED.joinpath(*parts)
