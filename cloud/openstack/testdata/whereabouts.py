"""Tell where openstacksdk signs in with each setup, given and answered as JSON."""

import importlib
import json
import os
import sys
import warnings

from keystoneauth1 import adapter
from openstack.config import loader
from openstackclient import shell
from osc_lib.cli import client_config


def load(setup):
    # The folders to search are fixed on import.
    importlib.reload(loader)
    if not setup["ByCommand"]:
        return loader.OpenStackConfig().get_one(region_name=setup["Region"])
    # Only the openstack command lets variables complete an entry.
    importlib.reload(client_config)
    flags = ["--os-region-name", setup["Region"]] if setup["Region"] else []
    options = shell.OpenStackShell().parser.parse_args(flags)
    return client_config.OSC_Config().get_one(cloud=options.cloud, argparse=options)


def root(cloud, service):
    client = adapter.Adapter(
        cloud.get_session(),
        service_type=cloud.get_service_type(service),
        service_name=cloud.get_service_name(service),
        interface=cloud.get_interface(service),
        region_name=cloud.get_region_name(service),
        endpoint_override=cloud.get_endpoint(service),
    )
    return client.get("").request.url.rstrip("/")


def whereabouts(setup):
    os.environ.clear()
    os.environ.update(setup["Env"])
    os.chdir(setup["Dir"])
    try:
        cloud = load(setup)
        return {
            "User": cloud.get_session().get_user_id(),
            "Project": cloud.get_session().get_project_id(),
            "Region": cloud.get_region_name(),
            "Nova": root(cloud, "compute"),
            "Cinder": root(cloud, "block-storage"),
            "Neutron": root(cloud, "network"),
        }
    except Exception as error:  # noqa: BLE001 - the SDK refuses with builtin errors too
        return {"Refusal": repr(error)}


warnings.simplefilter("ignore")
json.dump([whereabouts(setup) for setup in json.load(sys.stdin)], sys.stdout)
