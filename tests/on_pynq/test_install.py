from importlib.metadata import distribution

from packaging.requirements import Requirement

BOARD = {"platform_machine": "armv7l", "sys_platform": "linux", "platform_system": "Linux", "extra": ""}


def needs(name):
    """On the board, and all that those need."""
    for requirement in map(Requirement, distribution(name).requires or ()):
        if not requirement.marker or requirement.marker.evaluate(BOARD):
            yield requirement
            yield from needs(requirement.name)


def test_an_install_on_the_board_keeps_its_numpy_and_compiles_nothing():
    requirements = list(needs("edgepinn"))
    numpy = [requirement.specifier for requirement in requirements if requirement.name == "numpy"]
    assert all("1.21.5" in versions for versions in numpy)
    assert not all("2.0.0" in versions for versions in numpy)
    for name in {requirement.name for requirement in requirements} - {"numpy"}:
        assert "-none-any" in distribution(name).read_text("WHEEL"), name
