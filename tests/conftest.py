import os
import sys
from itertools import groupby

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":  # There the offscreen platform has to be told where the fonts are.
    os.environ.setdefault("QT_QPA_FONTDIR", os.path.expandvars(r"%WINDIR%\Fonts"))
os.environ["LANGUAGE"] = "en"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# The quick run is chosen by position, so that a new test file is in it without anyone marking it.
_QUICK_STRIDE = 40


@pytest.fixture(scope="session", autouse=True)
def offscreen_application(qapp):
    """Made first, or on Windows an export would make a native one, whose file dialogs no test can answer."""


def pytest_addoption(parser):
    about = f"run one test in {_QUICK_STRIDE} of each file, from its last, and no property or stress tests"
    parser.addoption("--quick", action="store_true", help=about)


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        plain = (
            item for item in items if not (hasattr(item.obj, "hypothesis") or item.path.stem == "test_stress")
        )
        files = (list(tests) for _, tests in groupby(plain, lambda item: item.path))
        # A file's first test is often its broadest and slowest.
        chosen = [item for tests in files for item in tests[::-_QUICK_STRIDE]]
        config.hook.pytest_deselected(items=[item for item in items if item not in chosen])
        items[:] = chosen
