import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from voronet.cli import main

MODELS = Path(__file__).parents[2] / "models"


class Voronet:
    """Runs command lines in the current folder."""

    def run(self, line, input=None):
        return CliRunner().invoke(main, line.split(), input, catch_exceptions=False)

    def ok(self, line, input=None):
        result = self.run(line, input)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    def labels(self, line, input=None):
        header, *labels = self.ok(f"predict {line}", input).splitlines()
        assert header == "label"
        return labels

    def refusal(self, line):
        """The one line of a failure that printed nothing else and changed no file."""
        before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
        result = self.run(line)
        assert (result.exit_code, result.stdout) == (1, "")
        assert before == {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
        (message,) = result.stderr.splitlines()
        return message


@pytest.fixture
def cli(tmp_path, monkeypatch):
    for table in MODELS.glob("*.csv"):
        shutil.copy(table, tmp_path)
    monkeypatch.chdir(tmp_path)
    return Voronet()
