"""What an operator does every day."""


def test_a_rolling_restart_fails_no_write(cluster):
    cluster.install("--conversion")
    before = {pod["metadata"]["name"] for pod in cluster.await_enforcing()}

    with cluster.no_write_fails(also_bad=True):
        cluster.kubectl("rollout", "restart", "deployment/keelhook")
        after = {pod["metadata"]["name"] for pod in cluster.await_rollout()}

    assert len(after - before) == 2
