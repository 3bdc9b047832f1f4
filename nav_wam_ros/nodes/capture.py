"""The capture node: panoramas from a topic or a recording become views, one a tick."""

from nav_wam_ros.nodes.process import GraphNode
from nav_wam_ros.nodes.settings import SourceSettings
from nav_wam_ros.nodes.topic_source import TopicSource


def create() -> GraphNode:
    """The capture node, reading the source that its parameters name."""
    node = GraphNode("capture")
    source = node.settings(SourceSettings)
    if source.live:
        TopicSource(node)
    else:
        # Imported here, so that a robot does not spend memory on the video decoders.
        from nav_wam_ros.nodes.recorded_source import RecordedSource

        RecordedSource(node, source.source)
    return node
