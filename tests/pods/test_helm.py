"""The chart's life."""


def test_a_first_install_fails_no_write(cluster):
    with cluster.no_write_fails():
        cluster.helm_deploy(conversion=True)
        cluster.await_enforcing()
        print(cluster.keelhook("status").stdout)
