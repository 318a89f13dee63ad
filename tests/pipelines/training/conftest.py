import pytest

from tests.support.checkpoints import synthetic_examples


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    return synthetic_examples(tmp_path_factory)


@pytest.fixture(scope="session")
def windows(examples):
    return [window for example in examples[:4] for window in example.windows]
