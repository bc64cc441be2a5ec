"""What any world file may hold."""

from typing import Annotated

from pydantic import Field

MAX_WALLS = 20000
ROS_SUFFIXES = (".yaml", ".yml")
PICTURE_SUFFIXES = (".pgm", ".png", ".pnm", ".pbm", ".ppm", ".bmp", ".jpg", ".jpeg", ".gif", ".tif", ".tiff")

Metres = Annotated[float, Field(ge=-1000, le=1000)]
