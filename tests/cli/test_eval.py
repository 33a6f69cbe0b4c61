import json

import pytest

from tests.videos import block_box, sliding_block, write_clip


@pytest.fixture
def clips(tmp_path):
    rows = [(index + 1, 1, *block_box(index), 1) for index in range(10, 40)]
    return write_clip(tmp_path / "yard", sliding_block(), rows).parent


def test_the_table_and_the_json_agree(cli, clips):
    table = cli("eval", clips, "--detector", "motion").stdout.splitlines()
    people = json.loads(cli("eval", clips, "--detector", "motion", "--json").stdout)["groups"][
        "people"
    ]
    assert people["ap50"] > 0.5
    assert table[1].split()[:2] == ["yard", f"{people['ap50']:.3f}"]
    assert table[2].startswith("people, mean of 1")


@pytest.mark.parametrize(
    ("limit", "complaint"),
    [
        (("--at-least", "people.ap50=0.5"), None),
        (("--at-most", "people.fppi=1"), None),
        (("--at-least", "people.f1=1.01"), "under 1.01"),
        (("--at-most", "people.recall=0.1"), "over 0.1"),
        (("--at-most", "empty.fppi=1"), "not measured"),
        (("--at-least", "people.map=1"), "GROUP.FIGURE=NUMBER"),
        (("--at-least", "people.ap50=nan"), "GROUP.FIGURE=NUMBER"),
    ],
)
def test_limits_set_the_exit_code(cli, clips, limit, complaint):
    result = cli("eval", clips, "--detector", "motion", *limit)
    assert result.exit_code == (1 if complaint else 0)
    assert (complaint or "") in result.stderr


def test_a_folder_without_clips_is_refused(cli, tmp_path):
    result = cli("eval", tmp_path)
    assert result.exit_code == 1
    assert "holds no clip" in result.stderr
