"""Every command: an example, which begins with its name; its help; and its options.

This loads nothing heavy, so that `--help` is instant.
"""

from functools import partial

import click

from ravqbot.cli import options as o
from ravqbot.cli.dispatch import command
from ravqbot.cli.options import argument, option

_model = partial(command, group="model")
_NAME = argument("name", "NAME", str)
_MODEL_COMMANDS = [
    _model(
        "show run1/model.rvq",
        "Describe a model file, or with none, the model on a board.",
        argument("path", "[MODEL]"),
        *(*o.PORT, o.SKILL),
    ),
    _model(
        "push run2/model.rvq --port emu:pico.img",
        """Put a model on a flashed board, with the kernels that it needs. A model that it replaces is kept.

        corridor.rvq becomes the skill corridor, and model.rvq goes to the skill in use, unless --skill names one.""",
        argument("path", "MODEL"),
        *(*o.PORT, o.SKILL),
    ),
    _model("list --port emu:pico.img", "List a board's skills, which are its named models.", *o.PORT),
    _model("new corridor --port emu:pico.img", "Start another skill, and change to it.", _NAME, *o.PORT),
    _model("use corridor --port emu:pico.img", "Change to another skill.", _NAME, *o.PORT),
    _model(
        "rename first corridor --port emu:pico.img", "Rename a skill.", _NAME, argument("new_name", "NEW", str), *o.PORT
    ),
    _model("remove corridor --port emu:pico.img", "Set a skill's model aside, and free its place.", _NAME, *o.PORT),
    _model(
        "undo --port emu:pico.img",
        "Go back to the model from before the last lesson. The later one is kept.",
        *(*o.PORT, o.SKILL),
    ),
    _model(
        "reset --port emu:pico.img",
        "Start a fresh model on a board, as a long press of its button does. The old one is kept.",
        *(*o.PORT, o.SKILL),
    ),
    _model(
        "import network.wts --set network.hidden=8 --out imported",
        """Make a robot's model from a Pyro .wts file.

        The file records no sizes: they come from --board (pioneer by default) and the settings (by default the
        preset wiki-histories).""",
        *(argument("path", "WTS", o.EXISTING_FILE), o.BOARD, *o.SETTINGS, o.SEED, *o.OUT),
    ),
    _model(
        "export run2/model.rvq --plain --out pyro",
        "Write a model's weights as Pyro's network.wts.",
        argument("path", "MODEL"),
        option("--plain", bool, "Write conx's plain form, not its pickle."),
        *o.OUT,
    ),
]
_MODEL_HELP = "Work with model files, and with a board's skills.\n\n\b\nExample:\n  ravqbot model show run1/model.rvq"

COMMANDS = [
    command(
        "teach --sim --board xrp --world office\nteach --port emu:pico.img",
        """Open the teaching page: drive the robot by hand, let go, and watch it drive itself.

        It prints the page's address, and runs until Ctrl-C. With --sim, it leaves a run folder. --teacher only
        sets the learner up for that kind of lesson, such as line-follow.""",
        option("--sim", bool, "Teach a simulated robot, and not a board."),
        *(*o.PORT, *o.ROBOT, *o.WORLD, o.SKILL, o.LISTEN, *o.OUT),
        option("--model", o.EXISTING, "With --sim, go on from this model."),
        option("--no-browser", bool, "Only print the address."),
    ),
    command(
        "sim --board pico-5 --world two-rooms --teach 1500 --drive 5000 --out run1",
        "Teach and then drive in a simulated world, and write a run folder.",
        *(*o.ROBOT, *o.WORLD, o.GOVERNOR, o.PLOT, *o.OUT),
        option("--teach", o.STEPS, "Steps with the teacher driving.", default=1500),
        option("--correct", o.STEPS, "Steps after those, in which a modelled person corrects the network.", default=0),
        option("--drive", o.STEPS, "Steps with the network driving.", default=3000),
        option("--model", o.EXISTING, "Go on from this model, with its robot and settings."),
    ),
    command(
        "boards pico-5 > my-robot.toml",
        "List the robot profiles, or print one to edit.",
        argument("name", "[NAME]", str),
    ),
    command(
        "emulate --listen 7777 --world cave",
        """Serve a virtual robot on a local port until stopped.

        It prints the URL to give to --port, or to `mpremote connect`.""",
        *(*o.ROBOT, *o.WORLD, o.IMAGE, o.FAULTS),
        o.LISTEN,
        option("--flash-file", o.NEW_FILE, "Keep the robot's flash in this file."),
        option("--bare", bool, "Start with MicroPython alone, and no firmware."),
    ),
    command(
        "flash --port emu:pico.img --board pico-5",
        """Put the firmware, a profile and settings on a board, and self-test it.

        Logs and models on the board are kept. So is whatever the options do not name, and each change is printed.""",
        *(*o.PORT, *o.ROBOT, *o.WORLD),
        option("--micropython", o.EXISTING_FILE, "First install MicroPython from this UF2 or .bin."),
        option(
            "--wifi/--no-wifi", bool, "Have the robot serve the teaching page on a network of its own.", default=None
        ),
        option("--yes", bool, "Replace the board's own main.py or boot.py without asking."),
        option("--defaults", bool, "Go back to the default settings, teacher and seed, unless they are named."),
        option("--debug", bool, "Install a larger, slower build whose errors name a file and a line."),
    ),
    command(
        "run --port emu:pico.img --teach 300 --drive 100",
        "Start teaching or driving on a board. Ctrl-C stops the robot.",
        *(*o.PORT, *o.ROBOT, *o.WORLD, o.SKILL, o.FAULTS, o.PLOT, o.FORCE),
        option("--teach", o.STEPS, "Steps with the teacher driving.", default=0),
        option("--drive", o.STEPS, "Steps with the network driving, after that.", default=0),
        option("--stop", bool, "Stop the robot instead."),
        option("--detach", bool, "Return at once, so that the cable can be unplugged."),
    ),
    command(
        "pull --port emu:pico.img --out logs",
        """Download new logs and each skill's model. This stops the robot.

        Nothing in the folder is overwritten. An earlier model.rvq is kept under a numbered name.""",
        *o.PORT,
        option("--out", o.NEW_FOLDER, "Folder for the files.", default="logs"),
        option("--delete", bool, "Delete each log from the board once its copy has been checked."),
    ),
    command(
        "bench --port emu --json",
        """Time every kernel and the whole step on a board.

        It runs in the board's RAM, moves no motor, and checks each result against the reference.""",
        *(*o.PORT, o.SEED),
    ),
    command(
        "check --port emu --fault reversed-left",
        "Guided first power-on: each sonar and wheel, the timing, and the wheels' dead bands and trim.",
        *(*o.PORT, o.BOARD, o.FAULTS, o.SEED, o.YES),
        option("--scan", bool, "Test the wheels by sonar, as `discover` does, instead of asking."),
        option(
            "--calibrate",
            click.Choice(["encoders", "sonar", "person", "no"]),
            "How to measure the wheels. By default the first that is to hand; sonar with --scan.",
        ),
        option("--save", o.NEW_FILE, "Write a profile with the measured wheels here, and put it on the board."),
        o.FORCE,
    ),
    command(
        "teleop --port emu:pico.img",
        """Teach from the keyboard, and correct the network while it drives.

        The robot stops within half a second if the link goes silent.""",
        *(*o.PORT, *o.ROBOT, *o.WORLD, o.SKILL),
    ),
    command(
        "discover --port emu --fault swapped-motors",
        "Find which motor moves which sensor, and what that says about the wiring.",
        *(*o.PORT, o.BOARD, o.FAULTS, o.SEED, o.YES),
    ),
    command(
        "monitor --port emu --seconds 2",
        "Watch a running board. Ctrl-C leaves, and the robot carries on.",
        *o.PORT,
        option("--board", "NAME|FILE", "Take the sonars' names from this profile."),
        option("--seconds", click.FloatRange(0), "Leave after this long. With --json, 0 by default."),
    ),
    command(
        "verify logs/*.rvlog",
        "Re-run logs through the reference, and name the first step and value that differ.",
        argument("logs", "LOGS..."),
    ),
    command(
        "replay train.csv --max-range 5 --seed 1 --out run2\nreplay maze.csv --columns f,l,r --targets pwmL,pwmR",
        """Train a fresh model offline, from logs or tables, with any settings.

        Logs bring their own settings and seed, which the options adjust.""",
        *(argument("sources", "SOURCES..."), *o.TABLE, *o.TAUGHT, *o.SETTINGS, o.SEED, o.IMAGE, *o.OUT),
        o.GOVERNOR,
        option("--balanced", bool, "Also write the rows that the governor rehearsed, as balanced.dat."),
        option("--port", str, "Train on this board, or on emu, instead of the host."),
    ),
    command(
        "predict run2/model.rvq test.csv",
        """Run a model over a table, and print each row's label or targets.

        The table is in the units that the model was taught in (millimetres, for a robot's), unless --max-range
        gives the model's maximum range in others.""",
        *(argument("path", "MODEL"), argument("source", "TABLE", o.EXISTING_FILE), *o.TABLE),
    ),
    command(
        "categorize run1 --columns left,front,right --max-range 1500 --delta 0.35",
        """Segment a log or table with a quantiser alone.

        For a log, --columns takes sonars, groups of them (left, front, right, back, front_left, front_right: each
        the least of its readings), and the motor commands forward and turn.""",
        *(argument("source", "SOURCE"), *o.TABLE, o.CATEGORY_PLOT, *o.OUT),
        option("--kind", str, "A RAVQ: plain, adaptive (default) or experimental. A gas: gng or equilibrium-gng."),
        option("--window", int, "Rows in the moving average (10)."),
        option("--epsilon", float, "How steady the window must be to make a model (0.2)."),
        option("--delta", float, "How far it must be from every model (0.3)."),
        option("--alpha", float, "How fast a model adapts (0.03)."),
        option("--insert-every", int, "Rows between a neural gas's new units (100)."),
        option("--threshold", float, "The mean error above which an equilibrium gas grows (0.05)."),
        option("--mask", str, "A weight for each column, such as 1,1,8."),
        option("--max-models", click.IntRange(1, 1024), "Make no more models than this (1024; for a neural gas, 32)."),
        option("--history", click.IntRange(1, 1000), "Rows over which incompatibility is summed.", default=5),
        option("--frozen", o.EXISTING, "Apply the categories that an earlier --out saved, unchanged."),
    ),
    command(
        "compare --scenarios plain,parked:5000 --out study1\n"
        "compare train.csv --max-range 5 --vary network.hidden=8,16,32",
        """Compare governors, presets or settings over many seeds, in a world or on a table or logs.

        A LIST has commas between its items. The guard is off unless a setting turns it on. An interrupted
        comparison goes on where it stopped when it is given the same --out.""",
        *(argument("sources", "[SOURCES]..."), o.SEED, o.BOARD, o.TEACHER, *o.WORLD, *o.TABLE, *o.TAUGHT),
        option(
            "--governors --governor",
            "LIST",
            "Kinds, or .py files. If nothing else varies: balanced,reservoir,fifo,none.",
        ),
        option("--presets --preset", "LIST", "Named sets of settings; `default` is one."),
        option("--vary", "SECTION.KEY=LIST", "Values of any setting; repeat for a grid.", multiple=True),
        option("--own-budgets", bool, "Let each preset keep its own slots and updates."),
        option(
            "--scenarios --scenario",
            "LIST",
            "plain, parked[:STEPS], one-wall[:STEPS], noisy, bursts, changed.",
            default="plain",
        ),
        option("--seeds", click.IntRange(2, 10_000), "Counted from --seed.", default=10),
        option("--test-worlds", "LIST", "Score in these worlds, not the one taught in."),
        option("--goal", click.Choice(["laps", "roam"]), "By default laps for a wall follower, else roam."),
        option("--teach", click.IntRange(100, 1_000_000), "Steps to teach; by default a lap, or 3000 to roam."),
        option("--jobs", click.IntRange(1, 256), "Processes; by default, one for each core."),
        *(*o.ADJUSTMENTS, *o.OUT),
    ),
    command(
        "experiment ravq-lab --out lab1",
        "Run a classic experiment and draw its figure; with no NAME, list them.",
        *(argument("name", "[NAME]", str), o.SEED, *o.OUT),
        option("--full", bool, "Use all the seeds and steps, which takes much longer."),
        option("--table", o.EXISTING_FILE, "For `forgetting`: UCI's sensor_readings_24.data."),
    ),
    command(
        "report run1 --out page",
        "Write one HTML page that shows what the robot learned, and whether it is ready to drive.",
        *(argument("source", "FOLDER|LOG"), *o.OUT),
        option("--gif", bool, "Also write the run as an animation, run.gif."),
    ),
    command(
        "export run1 --format csv > run1.csv\nexport run1 --format mcap --out exported",
        """Write a log or a run in a format that other tools open.

        It goes to a file in the folder --out. Without that, csv and pyro go to stdout, and the others to runs/.""",
        *(argument("source", "LOG"), *o.OUT),
        option(
            "--format kind", click.Choice(["csv", "mcap", "npz", "pyro"], False), "The kind of file.", default="csv"
        ),
    ),
    click.Group("model", _MODEL_COMMANDS, help=_MODEL_HELP),
    command(
        "library --inputs 3 --labels stop,go --out package",
        """Build the learner as a package for `mpremote mip install`, to use on a board with no robot.

        The package starts from MODEL, or else from a fresh learner as the options describe it.""",
        *(argument("path", "[MODEL]"), *o.SETTINGS, o.SEED, *o.OUT),
        option("--inputs", int, "Numbers in a row.", default=2),
        option("--outputs", int, "Numbers in a target.", default=1),
        option("--labels", "A,B,...", "Learn these labels, instead of numbers."),
        option("--max-range", float, "Take any larger input as this."),
        option("--target-range", (float, float), "The lowest and highest target; by default, found as it learns."),
        option("--arch", str, "armv6m for RP2040, armv7emsp for RP2350, xtensawin for ESP32s.", default="armv6m"),
    ),
]
