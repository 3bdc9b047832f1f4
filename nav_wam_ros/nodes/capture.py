"""The capture node: the frames of a camera, a topic or a recording become views, one a tick."""

from functools import partial

from nav_wam_ros.camera.settings import CameraSettings
from nav_wam_ros.camera.viewfinder import Viewfinder
from nav_wam_ros.core.projection import Projection
from nav_wam_ros.msg import Capture
from nav_wam_ros.nodes.graph import CAPTURE
from nav_wam_ros.nodes.packer import Packer
from nav_wam_ros.nodes.process import LATEST, GraphNode
from nav_wam_ros.nodes.settings import BitrateSettings, SourceSettings
from nav_wam_ros.nodes.topic_source import TopicSource
from nav_wam_ros.nodes.x4_source import X4Source


def create() -> GraphNode:
    """The capture node, reading the source that its parameters name."""
    node = GraphNode("capture")
    source, camera = node.settings(SourceSettings), node.settings(CameraSettings)
    publish = node.create_publisher(Capture, CAPTURE, LATEST).publish
    pack = Packer(node.settings(BitrateSettings))
    node.on_change(BitrateSettings, partial(setattr, pack, "settings"))
    if source.x4:
        diagnose = X4Source(node, source.source, Viewfinder(camera), pack, publish).diagnose
    elif source.live:
        diagnose = TopicSource(node, Viewfinder(camera), pack, publish).diagnose
    else:
        # Imported here, so that a robot does not spend memory on the video decoders.
        from nav_wam_ros.nodes.recorded_source import RecordedSource

        viewfinder = Viewfinder(camera, Projection())
        diagnose = RecordedSource(node, source.source, viewfinder, pack, publish).diagnose
    node.diagnostics.source = diagnose
    return node
