import pytest

from edgepinn.runtime import save_deployment
from edgepinn.runtime.build import save_build
from tests.board.builds import build_for
from tests.compilation.networks import stored


@pytest.fixture(scope="session")
def compiled_run(tmp_path_factory):
    """The two files of a compiled run that the driver opens."""
    folder, deployment = tmp_path_factory.mktemp("run"), stored("pendulum")
    save_deployment(deployment, folder)
    save_build(build_for(deployment.network), folder)
    return folder
