from pathlib import Path

from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlalchemy import create_engine, insert, select

from tests.support.stores import empty_store
from voxscreen.daemon.store import migrations
from voxscreen.daemon.store.schema import calls, metadata


async def test_migrations_build_the_schema(tmp_path):
    async with empty_store(tmp_path) as store:
        assert await store.read(lambda link: compare_metadata(MigrationContext.configure(link), metadata)) == []


async def test_upgrade_finds_the_synthetic_calls_of_an_earlier_store(tmp_path):
    results = {"real": r'{"reference":"\"synthetic\":true","synthetic":false}', "made up": '{"synthetic":true}'}
    same = dict.fromkeys(["site", "node", "route", "model_id", "outcome"], "x") | {"started_at": 0, "sequence": 1}
    engine = create_engine(f"sqlite:///{tmp_path}/store.db")
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(Path(migrations.__file__).parent))
        command.upgrade(config, "1")
        connection.execute(
            insert(calls), [{"key": key, "call_id": key, "result": text, **same} for key, text in results.items()]
        )
    engine.dispose()

    async with empty_store(tmp_path) as store:
        assert await store.read(lambda link: link.scalars(select(calls.c.key).where(calls.c.synthetic)).all()) == [
            "made up"
        ]
