"""A program that gives network data to cloud-init's converter and renderers, and to nothing else.

No boot stage or datasource runs, and the renderers write below a temporary folder.
"""

import copy
import json
import sys
import tempfile
from pathlib import Path

from cloudinit import distros, net
from cloudinit.net import netplan, network_manager, network_state, sysconfig
from cloudinit.sources.helpers.openstack import convert_net_json

# The converter would otherwise look at the cards of the machine that runs the tests.
net.get_ib_hwaddrs_by_interface = dict
# This only feeds a debug message, and would take three quarters of the time.
network_state.NetworkStateInterpreter.dump_network_state = lambda self: ""

RHEL = distros.fetch("rhel")("rhel", {}, None).renderer_configs
RENDERERS = {
    "sysconfig": lambda: sysconfig.Renderer(RHEL["sysconfig"]),
    "network-manager": network_manager.Renderer,
    "netplan": lambda: netplan.Renderer({"postcmds": False, "features": ["ipv6-mtu"]}),
}


def rendered(config, renderer):
    with tempfile.TemporaryDirectory() as root:
        state = network_state.parse_net_config_data(copy.deepcopy(config), renderer=renderer)
        renderer.render_network_state(network_state=state, target=root)
        files = (path for path in Path(root).rglob("*") if path.is_file())
        return {path.name: path.read_text() for path in files}


def attempt(step, *arguments):
    try:
        return {"result": step(*arguments)}
    except Exception as error:
        return {"error": repr(error)}


def outcome(host):
    converted = attempt(convert_net_json, host["network_data"], host["cards"])
    if "error" in converted:
        return {"converter": converted}
    outputs = {
        name: attempt(rendered, converted["result"], renderer())
        for name, renderer in RENDERERS.items()
    }
    return {"converter": converted, **outputs}


if __name__ == "__main__":
    json.dump([*map(outcome, json.load(sys.stdin))], sys.stdout)
