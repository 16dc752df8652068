import pytest

from keelhook.app import starting
from keelhook.app.cluster.client import ApiError
from keelhook.objects.errors import UserError


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    monkeypatch.setattr(starting, "_PAUSE", 0)


def failing_with(*statuses):
    left = [*statuses]

    def step():
        if left:
            raise UserError(f"status {left[0]}") from ApiError(left.pop(0), "")
        return "opened"

    return step


def test_an_outage_and_the_refusals_just_after_it_are_outlasted(caplog):
    assert starting.outlasting_outages(failing_with(0, 0, 0, 503, 403)) == "opened"
    assert caplog.messages == [f"waiting for the API server: status {n}" for n in (0, 503, 403)]


@pytest.mark.parametrize("statuses", [[403], [404], [0, 422], [0] + [403] * 100])
def test_what_waiting_would_not_mend_is_raised(statuses):
    with pytest.raises(UserError, match=f"status {statuses[-1]}"):
        starting.outlasting_outages(failing_with(*statuses))
