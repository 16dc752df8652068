"""Replicas with different rules agree whose webhooks stand."""

from keelhook.app.registrations.turns import Turn, TurnMove
from keelhook.manifests.records import FillRecord


class Configuration:
    """Lets each running replica look once a second, and notes whose webhooks stand."""

    def __init__(self):
        self.now, self.last, self.writers, self.running = 0.0, None, [], {}

    def start(self, name, catalog):
        self.running[name] = (Turn(lambda: self.now), catalog)

    def wait(self, seconds):
        for _ in range(seconds):
            self.now += 1
            for turn, catalog in self.running.values():
                self._look(turn, catalog)

    def _look(self, turn, catalog):
        move = turn.move(self.last, catalog, "asked")
        if move is TurnMove.CHALLENGE:
            self.last = self.last.model_copy(update={"challenged": True})
            turn.challenged()
        elif move is TurnMove.WRITE:
            self.last = FillRecord(keelhook="0.2.0", catalog=catalog, install="asked")
            turn.wrote(catalog)
            if self.writers[-1:] != [catalog]:
                self.writers.append(catalog)


def upgraded_half_way():
    configuration = Configuration()
    for name, catalog in [("a", "old"), ("b", "old"), ("c", "new")]:
        configuration.start(name, catalog)
        configuration.wait(1)
    return configuration


def test_the_last_to_start_takes_it_at_once_and_for_as_long_as_it_runs():
    configuration = upgraded_half_way()
    assert configuration.writers == ["old", "new"]

    configuration.wait(600)

    assert configuration.writers == ["old", "new"]


def test_the_others_take_it_back_soon_after_a_rollback():
    configuration = upgraded_half_way()

    del configuration.running["c"]
    configuration.wait(35)

    assert configuration.writers == ["old", "new", "old"]


def test_a_later_versions_record_is_respected():
    text = '{"version":7,"keelhook":"0.9.0","catalog":"c","install":"i","unheardOf":true}'

    last = FillRecord.on({"metadata": {"annotations": {FillRecord.annotation: text}}})

    assert (last.keelhook, last.catalog) == ("0.9.0", "c")
