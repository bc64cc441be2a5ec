"""Flash a virtual robot. A new one starts from a cached copy of the same flash, where there is one."""

import hashlib
import zlib

from ravqbot.board import bundle
from ravqbot.board.flash import flash
from ravqbot.board.link import Link
from ravqbot.board.repl import Repl
from ravqbot.emulator.image import cache_folder
from ravqbot.output import write_whole
from ravqbot.robot import Robot

MAX_CACHED = 40


def install(link: Link, robot: Robot) -> None:
    assert link.virtual
    if not link.virtual.is_new:
        flash(Repl(link), robot)
        return
    chip = link.virtual.robot.chip
    files = bundle.firmware_files(robot.info, robot.board_config(), "armv6m")
    key = hashlib.sha256(chip.image.read_bytes() + repr(sorted(files.items())).encode()).hexdigest()[:24]
    cached = cache_folder() / f"flashed-{key}.zlib"
    if not cached.exists():
        flash(Repl(link), robot)
        write_whole(cached, zlib.compress(chip.flash, 1))
        for old in sorted(cache_folder().glob("flashed-*.zlib"), key=lambda path: path.stat().st_mtime)[:-MAX_CACHED]:
            old.unlink(missing_ok=True)
    # Either way the robot now boots from the same bytes, so a run does not depend on the cache.
    link.virtual.restart(zlib.decompress(cached.read_bytes()))
