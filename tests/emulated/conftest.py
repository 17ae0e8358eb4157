"""The emulated platforms, each of which is set up once."""

import pytest

from support.emulators import Arm, Windows


@pytest.fixture(scope="session")
def arm(tmp_path_factory):
    return Arm(tmp_path_factory.mktemp("arm"))


@pytest.fixture(scope="session")
def windows(tmp_path_factory):
    return Windows(tmp_path_factory.mktemp("windows é "))


@pytest.fixture(scope="session", params=["windows", "arm"])
def platform(request):
    return request.getfixturevalue(request.param)
