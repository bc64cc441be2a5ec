import io
from dataclasses import replace

import rich.console

from ravqbot.board import Status, monitor
from ravqbot_shared import records


def test_faults_show_and_names_stay_text():
    quiet = Status(*[0] * 20, fault="exception", readings=[650, records.NO_ECHO, records.STUCK], message="[/x]")
    sample = monitor.Sample(0, replace(quiet, flags=records.STALLED, busy_us=4200), ["[red]a", "b", "c"], 0.25)
    screen = io.StringIO()
    rich.console.Console(file=screen, width=60).print(monitor.as_screen(sample))
    for text in (screen.getvalue(), monitor.as_line(sample)):
        for expected in ("[red]a", "650 mm", "no echo", "stuck", "stalled", "[/x]", "4.2 ms", "0.25"):
            assert expected in text
