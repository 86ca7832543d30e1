"""The command line spells its defaults out, so that --help imports nothing. They are the functions' own."""

import inspect

import pytest
from typer.main import get_command

import edgepinn
from edgepinn.cli.main import app
from edgepinn.quantization import QuantizeOptions

COMMANDS = get_command(app).commands
OWN = {("view", "port")}
"""A fixed port suits a tunnel, and a free one a notebook."""


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_its_functions_defaults(name):
    takers = [getattr(edgepinn, name), *[QuantizeOptions] * (name == "quantize")]
    taken = {each.name: each.default for one in takers for each in inspect.signature(one).parameters.values()}
    for option in COMMANDS[name].params:
        if option.default not in (None, ()) and option.name in taken and (name, option.name) not in OWN:
            assert option.default == taken[option.name], option.name
