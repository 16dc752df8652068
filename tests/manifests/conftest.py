import pytest

from keelhook.tools.cli import main


@pytest.fixture
def manifests(capsys):
    """Runs `keelhook manifests`, and gives its output or its complaint."""

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(["manifests", *map(str, arguments)])
        printed = capsys.readouterr()
        return printed.err if ended.value.code else printed.out

    return run
