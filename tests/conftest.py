import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture.providers import Constants, HypothesisProvider

from tests.support.sandbox import Sandbox

pytest_plugins = ["tests.support.browser"]

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# Hypothesis also draws literals from the modules imported so far, so its examples would depend on what ran before.
HypothesisProvider._local_constants = Constants()


@pytest.fixture
def askd(tmp_path):
    """A scratch installation with no daemon running yet. Whatever first needs one starts it."""
    with Sandbox(tmp_path) as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """One running daemon for tests that leave its settings alone and look only at their own asks."""
    with Sandbox(tmp_path_factory.mktemp("shared")) as sandbox:
        yield sandbox.start()
