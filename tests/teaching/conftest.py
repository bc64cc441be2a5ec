from contextlib import ExitStack

import pytest

from ravqbot.board.page import teaching_page
from ravqbot.teaching.server import serving
from support.teaching import in_background, robot_site, session_in


@pytest.fixture
def start(tmp_path):
    """Serve a simulated robot, from this computer's server or the robot's own. Returns its session and the site."""
    with ExitStack() as stack:

        def serve(server="host", paced=True, **options):
            session = session_in(tmp_path, **options)
            page = teaching_page(session.robot.robot, session.robot.body.world)
            site = stack.enter_context(serving(page) if server == "host" else robot_site(tmp_path / "robot"))
            if paced:
                stack.enter_context(in_background(session.run, site))
            return session, site

        yield serve
