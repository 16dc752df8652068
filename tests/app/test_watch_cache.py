"""What a watch holds stays within bounds, and what it leaves out is never taken for absent."""

from keelhook.app.cluster.watch_cache import LARGEST_OBJECT, NAMESPACE_ROOM, ROOM, WatchCache


def host(rack, bulk=0):
    return {"metadata": {"labels": {"rack": rack}}, "bulk": "x" * bulk}


def fill(cache, namespace):
    for number in range(400):
        cache.put(namespace, f"h{number}", host("a", 30_000))


def test_an_object_that_grows_too_large_is_not_answered_from_its_old_text():
    cache = WatchCache()
    cache.put("edge", "h", host("a"))

    cache.put("edge", "h", host("b", LARGEST_OBJECT))

    assert cache.get("edge", "h") is None
    assert cache.list("edge") is cache.list(None) is cache.label_values("edge", "rack") is None
    assert cache.size == 0


def test_one_namespace_cannot_take_the_room_of_another():
    cache = WatchCache()

    fill(cache, "greedy")
    cache.put("edge", "h", host("b"))

    assert 0.9 * NAMESPACE_ROOM < cache.size < 1.01 * NAMESPACE_ROOM
    assert cache.label_values("greedy", "rack") is None
    assert cache.label_values("edge", "rack") == {"b"}


def test_all_namespaces_together_are_bounded_and_give_their_room_back():
    cache, namespaces = WatchCache(), "abcdef"

    for namespace in namespaces:
        fill(cache, namespace)
    assert 0.9 * ROOM < cache.size <= ROOM

    for namespace in namespaces:
        for number in range(400):
            cache.remove(namespace, f"h{number}")
    assert cache.size == 0


def test_label_values_are_built_again_only_when_one_comes_or_goes():
    cache = WatchCache()
    cache.put("edge", "1", host("a"))
    values = cache.label_values("edge", "rack")

    cache.put("edge", "2", host("a"))
    assert cache.label_values("edge", "rack") is values
    cache.put("edge", "2", host("b"))
    assert cache.label_values("edge", "rack") == {"a", "b"}
    cache.remove("edge", "1")
    assert cache.label_values("edge", "rack") == {"b"}
