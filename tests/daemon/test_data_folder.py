from contextlib import closing

import pytest

from voxscreen.config.settings import Settings
from voxscreen.daemon.data_folder import STORE_FILE, DataFolder
from voxscreen.daemon.store.database import Database


@pytest.mark.parametrize("name", ["trial?2", "ward%204"])
async def test_the_store_is_in_the_private_folder_whatever_that_is_called(tmp_path, name):
    folder = DataFolder(Settings(data_dir=tmp_path / name))
    with folder.claimed(), closing(Database(folder.database_url)) as database:
        await database.migrate()
    assert (tmp_path / name / STORE_FILE).exists()
