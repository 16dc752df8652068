"""Whether this process has a cluster of its own. Kept apart from the client, which loads slowly."""

import os
from pathlib import Path


def inside_pod() -> bool:
    token = Path("/var/run/secrets/kubernetes.io/serviceaccount/token")
    return "KUBERNETES_SERVICE_HOST" in os.environ and token.exists()
