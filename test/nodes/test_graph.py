"""The description of the graphs, which needs no ROS."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from red_policy import red_panorama

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.nodes.arguments import split_arguments
from nav_wam_ros.nodes.graph import GRAPHS
from nav_wam_ros.nodes.settings import SourceSettings
from nav_wam_ros.policies.locate import CONFIG_FILE, WEIGHTS_FILE
from nav_wam_ros.sim.follow import follow_episode


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("panorama.png", red_panorama(0))
    cv2.imwrite("square.png", np.zeros((64, 64, 3), np.uint8))
    (tmp_path / CONFIG_FILE).touch()
    (tmp_path / WEIGHTS_FILE).touch()


def describe(*words, graph="follow_person"):
    """Each node's parameters and remappings, read back from its command line."""
    nodes = {}
    for process in GRAPHS[graph].describe(split_arguments(["model:=.", *words])):
        pairs = list(zip(process.command, process.command[1:], strict=False))
        remaps = split_arguments(word for flag, word in pairs if flag == "-r")
        texts = split_arguments(word for flag, word in pairs if flag == "-p")
        nodes[process.name] = {**remaps, **{k: yaml.safe_load(v) for k, v in texts.items()}}
    return nodes


@pytest.mark.parametrize(
    ("source", "preview", "topic"),
    [
        ("topic", False, "cmd_vel"),
        ("topic", True, "preview/cmd_vel"),
        ("sim", False, "sim/cmd_vel"),
        ("sim", True, "preview/cmd_vel"),
        ("walk.mp4", False, "preview/cmd_vel"),
        ("./topic", False, "preview/cmd_vel"),
    ],
)
def test_only_a_live_source_commands_the_robot(source, preview, topic):
    assert SourceSettings(source).command_topic(preview) == topic


def test_the_nodes_of_a_graph_share_their_names_with_no_other_graph():
    live, other = describe("source:=topic"), describe("source:=panorama.png")
    for name in ("views", "pace", "sight", "inference/tick", "inference/replies"):
        assert len({node[name] for node in live.values()}) == 1
        assert live["executor"][name] != other["executor"][name]


def test_remote_inference_needs_no_model_on_the_robot(domain):
    nodes = describe("source:=topic", "inference:=remote", "model:=absent")
    assert set(nodes) == {"executor", "capture", "display"}
    assert nodes["executor"]["expected_model"] == "absent" and nodes["capture"]["max_bitrate"] < 2


def test_the_users_own_dds_settings_are_kept(domain, monkeypatch):
    def profiles():
        (server,) = GRAPHS["inference_server"].describe({})
        return server.environment.get("FASTRTPS_DEFAULT_PROFILES_FILE")

    assert "max_message_size" in Path(profiles()).read_text()
    monkeypatch.setenv("FASTRTPS_DEFAULT_PROFILES_FILE", "mine.xml")
    assert profiles() is None


def test_only_a_simulation_is_kept_to_this_machine(monkeypatch):
    monkeypatch.setenv("ROS_STATIC_PEERS", "elsewhere")
    kept = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}.items()
    for source in ("sim", "topic"):
        for process in GRAPHS["follow_person"].describe({"source": source}):
            for life in filter(None, (process, process.successor)):
                assert (kept <= life.environment.items()) == (source == "sim")


def test_a_robots_topic_names_never_reach_a_simulation():
    assert describe("source:=topic", "cmd_vel_topic:=nav")["executor"]["cmd_vel"] == "nav"
    assert "cmd_vel" not in describe("cmd_vel_topic:=nav")["executor"]


@pytest.mark.parametrize("name", ["turtlebot4", "go2", "twist_mux", "collision_monitor"])
@pytest.mark.parametrize("namespace", ["", "rover"])
def test_the_worked_configs_are_valid(pytestconfig, name, namespace):
    file = pytestconfig.rootpath / "config" / f"{name}.yaml"
    nodes = describe(f"params_file:={file}", f"namespace:={namespace}", "inference:=local")
    assert nodes["executor"]["command_rate"] == 20
    if name in ("turtlebot4", "go2"):
        assert nodes["executor"]["deadman_topic"] == "joy"
    else:
        assert f"{nodes['executor']['cmd_vel']}" in str(
            yaml.safe_load(file.read_text())[f"/**/{name}"]
        )


def test_the_simulated_robot_has_the_episodes_camera_and_clock():
    executor = describe("seed:=3", "camera_height:=2", "command_rate:=20")["executor"]
    assert executor["camera_height"] == follow_episode(3, "test").camera_height
    assert executor["/clock"] == "sim/clock" and "command_rate" not in executor


def test_arguments_override_the_parameter_file_which_overrides_the_live_default(tmp_path):
    (tmp_path / "robot.yaml").write_text(
        "/**: {ros__parameters: {source: topic, instruction: yes, max_turn_rate: 1}}\n"
        "rover: {executor: {ros__parameters: {max_speed: 0.3}}}\n"
        "amcl: {ros__parameters: {particles: [1, 2]}}\n"
    )
    executor = describe("params_file:=robot.yaml")["executor"]
    assert (executor["instruction"], executor["max_speed"]) == ("yes", 0.5)
    assert isinstance(executor["max_turn_rate"], float)
    words = ("params_file:=robot.yaml", "namespace:=rover")
    assert describe(*words)["executor"]["max_speed"] == 0.3
    assert describe(*words, "max_speed:=0.9")["executor"]["max_speed"] == 0.9


def test_the_shipped_parameter_file_is_valid_and_moves_nothing(pytestconfig):
    assert describe(f"params_file:={pytestconfig.rootpath}/config/robot.yaml")["executor"][
        "preview"
    ]


@pytest.mark.parametrize(
    ("argument", "words"),
    [
        ("source:=x5", "source must be sim, x4, x4_webcam, x4_sdk, topic"),
        ("front_lens:=top", "front_lens must be one of right, left"),
        ("source:=simulator", "source must be sim, .*topic, or the path"),
        ("source:=", "source must be sim, .*topic, or the path"),
        ("source:=square.png", "must be 2:1"),
        ("instruction:=", "the instruction is empty"),
        ("instruction:=  ", "the instruction is empty"),
        ("instruction:=caf\udce9", "must be UTF-8"),
        ("model:=absent", "there is no model 'absent'"),
        ("device:=tpu", "device must be one of auto, cpu, cuda, not 'tpu'"),
        ("inference:=cloud", "inference must be one of local, remote"),
        ("preview:=maybe", "preview must be true or false"),
        ("max_speed:=fast", "max_speed must be a number"),
        ("max_speed:=nan", "max_speed must be from"),
        ("seed:=1.5", "seed must be a whole number"),
        ("assets:=absent", "there is no asset folder"),
        ("namespace:=my robot", "namespace must be"),
        ("deadman_button:=4", "needs a deadman_topic"),
        ("manual_topic:=joy stick", "manual_topic must be"),
        ("odom_topic:=", "odom_topic must be"),
        ("use_scan:=true", "use_scan must be one of auto, always, never"),
        ("server:=1st", "server must be"),
        ("params_file:=absent.yaml", "cannot read params_file"),
        ("params_file:=square.png", "is not YAML"),
        ("params_file:=config.json", "has no ros__parameters"),
        ("image_path:=absent.jpg", r"/absent.jpg: cannot read the image"),
        ("image_path:=goal.jpg", r"/goal.jpg: cannot read the image"),
        ("route_path:=square.png", "there is no route at"),
        ("previw:=true", "did you mean preview"),
        ("preview=true", "must be name:=value"),
    ],
)
def test_a_bad_argument_is_refused_in_one_line(argument, words):
    with pytest.raises(NavWamError, match=words) as refusal:
        describe("source:=topic", argument)
    assert "\n" not in str(refusal.value)


def test_one_goal_at_most_is_sent_at_start_up():
    with pytest.raises(NavWamError, match="not instruction and image_path"):
        describe("instruction:=follow him", "image_path:=square.png")
    assert describe()["simulator"]["send_goal"]
    nodes = describe("image_path:=goal.jpg", graph="image_goal_nav")
    assert nodes["simulator"]["scene"] == "image_goal" and "send_goal" not in nodes["simulator"]
    assert nodes["executor"]["image_path"] == "goal.jpg"
    assert "send_goal" not in describe("scene:=crowd", graph="image_goal_nav")["simulator"]


def test_a_mistyped_parameter_is_refused(tmp_path):
    (tmp_path / "robot.yaml").write_text("executor: {ros__parameters: {max_sped: 0.2}}")
    with pytest.raises(NavWamError, match=r"robot\.yaml 'max_sped': did you mean max_speed"):
        describe("params_file:=robot.yaml")


def test_the_manual_lists_every_argument(pytestconfig):
    docs = pytestconfig.rootpath / "docs"
    pages = ("ros", "camera", "robots", "remote")
    manual = "".join((docs / f"{page}.md").read_text() for page in pages)
    names = {name for graph in GRAPHS.values() for name in graph.arguments}
    assert [name for name in names if f"`{name}`" not in manual] == []
