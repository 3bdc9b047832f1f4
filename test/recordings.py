"""Recordings of a robot that drives round a circle, in each format that can be imported."""

import math
import pickle

import numpy as np
from PIL import Image
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from nav_wam_ros.camera.images import encode_jpeg

SPEED, RADIUS = 0.8, 2.0
EPOCH = 1_700_000_000


def circle(time):
    """The pose at `time`, far from the origin of its frame."""
    yaw = SPEED / RADIUS * time + 3.0
    return np.array([5e5 + RADIUS * math.sin(yaw), -RADIUS * math.cos(yaw), yaw])


def chord(seconds):
    """Where the robot is after `seconds`, as seen from where it was."""
    yaw = SPEED / RADIUS * np.asarray(seconds)
    return np.stack([RADIUS * np.sin(yaw), RADIUS * (1 - np.cos(yaw)), yaw], axis=-1)


def clock_face(time, shape=(64, 128)):
    """An image whose grey level is ten times its time."""
    return np.full((*shape, 3), round(10 * time) % 256, np.uint8)


def write_bag(path, images, poses, topics=("/panorama",), raw=False, odometry_clock=0.0):
    """`images` and `poses` are pairs of a time and a value. The suffix of `path` picks the format.

    With .mcap or .db3, a ROS 2 bag's folder of that name is made.
    """
    ros1 = path.suffix == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    plugin = rosbag2.StoragePlugin["MCAP" if path.suffix == ".mcap" else "SQLITE3"]
    writer = (
        rosbag1.Writer(path) if ros1 else rosbag2.Writer(path, version=8, storage_plugin=plugin)
    )
    serialise = store.serialize_ros1 if ros1 else store.serialize_cdr

    def make(kind, *values, **named):
        return store.types[kind.replace("/", "/msg/")](*values, **named)

    def header(time):
        stamp = make("builtin_interfaces/Time", *divmod(round((EPOCH + time) * 1e6) * 1000, 10**9))
        return make("std_msgs/Header", *[0] * ros1, stamp, "odom")

    def image(time, pixels):
        if raw:
            height, width, _ = pixels.shape
            bgr = pixels[..., ::-1].ravel()
            return make("sensor_msgs/Image", header(time), height, width, "bgr8", 0, 3 * width, bgr)
        data = np.frombuffer(encode_jpeg(pixels), np.uint8)
        return make("sensor_msgs/CompressedImage", header(time), "jpeg", data)

    def odometry(time, pose):
        x, y, yaw = pose
        turn = make("geometry_msgs/Quaternion", 0, 0, math.sin(yaw / 2), math.cos(yaw / 2))
        place = make("geometry_msgs/Pose", make("geometry_msgs/Point", x, y, 0), turn)
        still = make("geometry_msgs/Twist", *[make("geometry_msgs/Vector3", 0, 0, 0)] * 2)
        return make(
            "nav_msgs/Odometry",
            header(time + odometry_clock),
            "base_link",
            make("geometry_msgs/PoseWithCovariance", place, np.zeros(36)),
            make("geometry_msgs/TwistWithCovariance", still, np.zeros(36)),
        )

    messages = [(time + 0.05, topic, image(time, one)) for time, one in images for topic in topics]
    messages += [(time, "/odom", odometry(time, pose)) for time, pose in poses]
    connections = {}
    with writer:
        for time, topic, message in sorted(messages, key=lambda one: one[0]):
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(connections[topic], round((EPOCH + time) * 1e9), serialise(message, kind))
    return path


def circling_bag(path, seconds=6.0, lost=lambda time: False, **options):
    """Images at 15 Hz, and odometry at 50 Hz but where it is `lost`."""
    images = [(time, clock_face(time)) for time in np.arange(0, seconds, 1 / 15)]
    poses = [(time, circle(time)) for time in np.arange(0, seconds, 0.02) if not lost(time)]
    return write_bag(path, images, poses, **options)


def circling_gnm(folder, count=24, shape=(48, 64)):
    folder.mkdir(parents=True)
    poses = np.array([circle(index / 4) for index in range(count)])
    yaw = np.angle(np.exp(1j * poses[:, 2:]))
    (folder / "traj_data.pkl").write_bytes(pickle.dumps({"position": poses[:, :2], "yaw": yaw}))
    for index in range(count):
        Image.fromarray(clock_face(index / 4, shape)).save(folder / f"{index}.jpg")
    return folder
