import json

import pytest


def case(image, bearing, **changes):
    fields = {"image": image, "instruction": "follow the red bar", "bearing_deg": bearing}
    return json.dumps(fields | {"tolerance_deg": 10} | changes)


def test_photos_are_scored_round_the_seam(nav_wam, red_policy, photo, tmp_path):
    photo("set/back.png", 177)
    photo("set/none.png", None)
    lines = [
        case("back.png", -178),
        case("back.png", 160),
        case("none.png", 0),
        "",
        case("none.png", None),
        case("back.png", None),
    ]
    (tmp_path / "set/cases.jsonl").write_text("\r\n".join(lines), encoding="utf-8-sig")
    document = json.loads(nav_wam("eval", "photos", "set/cases.jsonl", "--json")[1])
    verdicts = [row["verdict"] for row in document["per_case"]]
    assert verdicts == ["found", "wrong", "missed", "refused", "false_alarm"]
    rates = [document[f"{name}_rate"] for name in ("found", "refused", "turns_towards")]
    assert rates == [1 / 3, 1 / 2, 1]
    assert document["seconds_per_case"] > 0
    assert "33.3%  (1/3;" in nav_wam("eval", "photos", "set/cases.jsonl")[1]


def test_a_plan_that_turns_away_is_counted(nav_wam, red_policy, photo, tmp_path, monkeypatch):
    def mirrored(panorama, step=red_policy.step):
        plan = step(panorama)
        plan.waypoints[:, 2] *= -1
        return plan

    monkeypatch.setattr(red_policy, "step", mirrored)
    (tmp_path / "cases.jsonl").write_text(case(photo("a.png", 60), 60))
    document = json.loads(nav_wam("eval", "photos", "cases.jsonl", "--json")[1])
    assert (document["found_rate"], document["turns_towards_rate"]) == (1, 0)
    assert document["refused_rate"] is None


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{", "one JSON object"),
        ("[]", "one JSON object"),
        (case("gone.png", 0), "no image at"),
        (case(None, 0), '"image" must be text'),
        (case("a.png", "12"), '"bearing_deg" must be a number'),
        (case("a.png", float("nan")), '"bearing_deg" must be a number'),
        (case("a.png", 0, tolerance_deg=None), '"tolerance_deg" must be a number'),
        (case("a.png", 0, instruction=""), "instruction is empty"),
        (case("a.png", 0).replace("bearing_deg", "bearing"), '"bearing_deg" is missing'),
    ],
)
def test_a_bad_case_is_refused_with_its_line(refusal, photo, tmp_path, line, message):
    (tmp_path / "cases.jsonl").write_text(f"{case(photo('a.png', 0), 0)}\n{line}\n")
    error = refusal("eval", "photos", "cases.jsonl")
    assert f"{tmp_path / 'cases.jsonl'}, line 2: " in error
    assert message in error


def test_follow_prints_one_json_document(nav_wam):
    argv = "eval follow --driver expert --gate fourth --episodes 1 --seed 2 --json"
    document = json.loads(nav_wam(*argv.split())[1])
    assert document["episodes"] == 1
    assert document["options"]["split"] == "test"
    assert document["policy_calls_per_tick"] == pytest.approx(0.25, abs=0.03)
    assert [row["seed"] for row in document["per_episode"]] == [2_000_000]
