"""Video files in, upright grey frames out."""

from cabwatch.video.blocks import read_ahead
from cabwatch.video.file import VIDEO_SUFFIXES, VideoFile
from cabwatch.video.picture import upright_grey
from cabwatch.video.trip import Part, Trip
from cabwatch.video.writer import VideoWriter, write_behind, write_video

__all__ = [
    "VIDEO_SUFFIXES",
    "Part",
    "Trip",
    "VideoFile",
    "VideoWriter",
    "read_ahead",
    "upright_grey",
    "write_behind",
    "write_video",
]
