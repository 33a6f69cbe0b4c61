import pytest

from nvr_plugin.errors import InputError
from nvr_plugin.evaluation.clips import find_clips
from tests.videos import noise, write_clip


@pytest.fixture
def folder(tmp_path):
    rows = [(1, 7, 10, 20, 30, 40, 1), (1, -1, 0, 0, 5, 5, 0), (2, 7, 1, 1, 9, 9, 1)]
    return write_clip(tmp_path / "yard", noise(5), rows, label_every=2, fps=2)


def test_labels_cover_every_labelled_frame_and_no_other(folder):
    (clip,) = find_clips(folder.parent)
    labels = clip.read_labels()
    assert list(labels) == [1, 3, 5]
    assert labels[1].people.tolist() == [[10, 20, 40, 60]]
    assert labels[1].ids.tolist() == [7]
    assert labels[1].ignored.tolist() == [[0, 0, 5, 5]]
    assert labels[3].people.shape == (0, 4)
    assert [frame.seconds for frame in clip.frames()] == [0, 0.5, 1, 1.5, 2]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffframe,id,left,top,width,height,counts\r\n1,7,10,20,30,40,1\r\n\r\n,,,,,,\r\n",
        '"1", 7, 10.0, 2e1, 30, 40, 1,-1,-1,-1',
    ],
)
def test_labels_as_spreadsheets_and_other_tools_save_them(folder, text):
    (folder / "gt.txt").write_bytes(text.encode())
    assert find_clips(folder)[0].read_labels()[1].people.tolist() == [[10, 20, 40, 60]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1;7;10;20;30;40;1", "line 1: expected frame,id"),
        ("\n1,7,ten,20,30,40,1", "line 2.*'ten'"),
        ("0,7,10,20,30,40,1", "from 1"),
        ("1,7,10,20,-30,40,1", "no real size"),
        ("1,7,nan,20,30,40,1", "no real size"),
        ("6,7,10,20,30,40,1", "names frame 6, but there are 5"),
    ],
)
def test_bad_labels_name_their_place(folder, text, message):
    (folder / "gt.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        find_clips(folder)[0].read_labels()


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"fps": 5,', "Invalid JSON"), ('{"fps": 0, "labels": "model"}', "clip.json: fps")],
)
def test_a_bad_description_names_its_fault(folder, text, message):
    (folder / "clip.json").write_text(text)
    with pytest.raises(InputError, match=message):
        find_clips(folder)


def test_a_pattern_that_fits_nothing_is_refused(folder):
    assert [clip.name for clip in find_clips(folder.parent, ["ya*", "yard"])] == ["yard"]
    with pytest.raises(InputError, match="'hall-"):
        find_clips(folder.parent, ["yard", "hall-*"])


def test_every_clip_of_the_footage_can_be_read(footage):
    clips = {clip.name: clip for part in ("train", "val") for clip in find_clips(footage / part)}
    assert clips["topdown-doorway"].lens == "top-down"
    assert all(clip.read_labels() for clip in clips.values() if clip.labels != "none")
