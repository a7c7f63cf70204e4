import pytest

from tests.faults.sizes import LONG

ALONE = ("test_soak", "test_kills", "test_readers")  # each takes too long to wait for another


@pytest.hookimpl(tryfirst=True)  # before xdist reads the marks
def pytest_collection_modifyitems(items):
    """The long run has a lane for each of its workers, so all four start at once."""
    for item in items if LONG else ():
        lane = item.path.stem if item.path.stem in ALONE else "others"
        item.add_marker(pytest.mark.xdist_group(lane))


@pytest.fixture
def report(request):
    """`report({"kills": 3})` has those counts printed at the end of the test run."""
    return lambda counts: request.node.user_properties.extend(counts.items())


def pytest_terminal_summary(terminalreporter):
    for result in terminalreporter.getreports("passed") + terminalreporter.getreports("failed"):
        if result.user_properties:
            terminalreporter.section(result.head_line, "-")
            for name, count in result.user_properties:
                terminalreporter.line(f"{name}: {count}")
