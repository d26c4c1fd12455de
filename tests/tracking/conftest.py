import shutil

import pytest

from outsample.tracking.location import locate
from tests import servers


@pytest.fixture(scope="package")
def tracking_server(tmp_path_factory, empty_store):
    """The address of a real one, which the tests share. Each uses an experiment of its own."""
    folder = tmp_path_factory.mktemp("server")
    with servers.mlflow(folder, locate(shutil.copy(empty_store, folder)).uri) as address:
        yield address
