import sys

from keelhook.tools.report.progress import show_progress


def test_a_terminal_gets_a_bar_on_standard_error(capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)

    with show_progress() as progress:
        progress("Metal3Machine", 250, 750)

    printed = capsys.readouterr()
    assert printed.out == ""
    assert "Metal3Machine" in printed.err
    assert "250/1000" in printed.err
