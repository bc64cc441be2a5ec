"""Figures of the whole firmware on the virtual robot: ten minutes of teaching with a full pool, and `pull`."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from ravqbot.bench import cases
from ravqbot.bench.workbench import Workbench
from ravqbot.board import Console, Repl, paused
from ravqbot.board.pull import pull
from ravqbot.connect import PortChoice, connect
from ravqbot.data.log import load_log
from ravqbot.emulator.port import VirtualPort
from ravqbot.robot import RobotChoice
from ravqbot_shared.formats import FOLDER, MODEL_FILE
from ravqbot_shared.records import HALTED, TEACH

SEED = 4242
STEPS = 6000  # ten minutes
TIMED = range(200, 1200)  # the steps round which the loop is timed
MEASURE_HEAP = """import gc, json
gc.collect()
before = gc.mem_alloc()
import ravqbot_code as code
config = json.loads(code.read_file('robot.json'))
loop = code.Loop(config, code.Motors(config['motors']))
del config
gc.collect()"""
HEAP = "(lambda: gc.collect() or gc.mem_alloc() - before)"


def on_the_robot(folder: Path) -> None:
    robot = RobotChoice().load()
    with connect(PortChoice(f"emu:{folder}/pico.img"), flashed=True) as link:
        assert isinstance(link, VirtualPort)
        with paused(link) as repl:
            repl.upload(MODEL_FILE, cases.full_model(robot).encode())
            bench = Workbench(repl)
            kernels = cases.step_case("step")(bench, SEED) | cases.network_case(16, 8, 2)(bench, SEED)
            ravqs = [cases.ravq_case(bench, SEED + offset) for offset in range(5)]
        chip, console, pings_s, moving_s = link.robot.chip, Console(link), list[float](), list[float]()
        for sonar in link.robot.profile.sonars:
            chip.on_fall(sonar.trigger or 0, lambda: pings_s.append(chip.time_s))
        saved = chip.on_flash_operation

        def on_flash_operation(sector: int, before: bytes) -> None:
            saved(sector, before)
            moving_s.extend([chip.time_s] * any(link.robot.wheel_duties()))

        chip.on_flash_operation = on_flash_operation
        console.attach()
        console.request("run", STEPS, 0)
        link.wait(TIMED.start / 10)
        began_s = chip.busy_s
        link.wait(len(TIMED) / 10)
        period_us = (chip.busy_s - began_s) * 1e6 / len(TIMED)
        pings_s.clear()
        began_s, polled_s = chip.busy_s, chip.time_s
        for _ in range(300):
            console.request("status")
        status_us = (1e6 * (chip.busy_s - began_s) - period_us * 10 * (chip.time_s - polled_s)) / 300
        error_ms = np.abs(1000 * np.diff(pings_s[::3]) - 100)[np.diff(np.searchsorted(moving_s, pings_s[::3])) == 0]
        while console.request("status").mode:
            link.wait(5)

        pings_s.clear()
        began_s = chip.time_s
        link.restart()
        link.wait(1.5)
        boot_s = pings_s[0] - began_s
        repl = Repl(link)
        pull(repl, folder)
        repl.run(MEASURE_HEAP)
        heap_kib = repl.call(HEAP) / 1024
        repl.run("import ravqbot_journal")
        journal_kib = repl.call(HEAP) / 1024 - heap_kib
        log = load_log(folder)
        # The steps of that very stretch, timed by themselves, are what is taken from the period.
        steps_us = Workbench(Repl(link)).run_steps(log.model, robot.pilot_config(), TEACH, log.readings[: TIMED.stop])[
            0
        ]
    step_bytes = (log.path.stat().st_size - len(log.model.encode())) / STEPS
    bursts = np.split(moving_s, np.flatnonzero(np.diff(moving_s) > 0.1) + 1)
    ravq_us = [max(each[f"ravq_18_5_32{which}_us"] for each in ravqs) for which in ("", "_worst")]
    for name, figure, most, goal in (
        ("Stops to write, in 10 minutes", np.count_nonzero(log.flagged(HALTED)[1:]), 5, 0),
        ("Longest time moving blind, ms", 1000 * (max(np.ptp(burst) for burst in bursts) + chip.page_s), 60, 30),
        ("Log, bytes a step", step_bytes, 13, 9),
        ("Teaching step, mean, us", kernels["step_us"], 1500, 900),
        ("Teaching step, worst, us", kernels["step_worst_us"], 2000, 1200),
        ("The loop round it, us a period", period_us - np.mean(steps_us[TIMED.start :]), 1200, 800),
        ("A status request, us", status_us, 3000, 1500),
        ("Train 16-8-2, us", kernels["train_16_8_2_us"], 60, 48),
        ("RAVQ 18/5/32, mean, us, on the slowest of 5 seeds", ravq_us[0], 220, 150),
        ("RAVQ 18/5/32, worst, us", ravq_us[1], 800, 400),
    ):
        print(f"{name:50} {figure:7.1f}   limit {most:5}, goal {goal:5}   {'met' if figure <= most else 'MISSED'}")
    print(f"Period, while a host polls: off by {error_ms.mean():.2f} ms on average, {error_ms.max():.2f} at worst")
    print(f"Power-on to the first ping, with a model to load: {boot_s:.2f} s")
    print(f"Heap at start-up, code included: {heap_kib:.1f} KiB, and {journal_kib:.1f} for the journal's code")
    print(f"An hour of log: {step_bytes * 36000 / 1024:.0f} KiB")


def transfers(folder: Path) -> None:
    def seconds(*arguments: str) -> float:
        began_s = time.perf_counter()
        subprocess.run([sys.executable, "-m", *arguments], check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - began_s

    command = [sys.executable, "-m", "ravqbot", "emulate", "--flash-file", f"{folder}/pico.img"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        assert server.stdout
        url = server.stdout.readline().strip()
        try:
            time.sleep(5)  # until it has started
            ours_s = seconds("ravqbot", "pull", "--port", url, "--out", f"{folder}/pulled")
            time.sleep(5)
            (folder / "copied").mkdir()
            sources = (f":{FOLDER}/0001.rvlog", f":{FOLDER}/model.rvq")
            theirs_s = seconds("mpremote", "connect", url, "cp", *sources, f"{folder}/copied/")
        finally:
            server.terminate()
    size_kib = sum(path.stat().st_size for path in (folder / "pulled").iterdir()) / 1024
    print(
        f"Copying {size_kib:.0f} KiB: pull {ours_s:.1f} s, mpremote cp {theirs_s:.1f} s, ratio {theirs_s / ours_s:.1f}"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        on_the_robot(Path(scratch))
        transfers(Path(scratch))
