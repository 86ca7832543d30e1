"""Projects for tests, with a small network, and with faults put into them."""

from dataclasses import replace

from edgepinn.vivado.configuration import shipped_configuration
from edgepinn.vivado.project import Accelerator, write_project
from tests.compilation.networks import built, random_deployment


def project(folder, name="accelerator", shape=(3, 2, 3), **settings):
    """The default shape has streams of 64 and 128 bits."""
    configuration = replace(shipped_configuration(name), **settings)
    deployment = random_deployment(0, shape)
    write_project(
        folder, configuration, Accelerator(built(deployment), deployment) if name != "capture" else None
    )
    return folder


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))
