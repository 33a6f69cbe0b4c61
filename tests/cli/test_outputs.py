"""A slip on the command line destroys and exposes nothing."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

import nvr_plugin
from benchmarks.service.programs import wait_until
from tests.videos import encode, sliding_block

DEMO = Path(nvr_plugin.__file__).parent / "assets" / "demo.mp4"
PROGRAM = [sys.executable, "-c", "from nvr_plugin.cli.main import main; main()"]


@pytest.fixture
def video(tmp_path):
    return encode(tmp_path / "porch.mp4", sliding_block())


@pytest.mark.parametrize(
    "words", [("detect", "-o"), ("detect", "--annotate"), ("calibrate", "-o")], ids=" ".join
)
def test_another_recording_is_never_replaced(cli, video, tmp_path, words):
    other = encode(tmp_path / "other.mp4", sliding_block(5))
    before = other.read_bytes()
    assert "remove it first" in cli(words[0], video, words[1], other).stderr
    assert other.read_bytes() == before


def test_a_configuration_is_never_replaced_but_earlier_results_are(cli, video, tmp_path):
    config = tmp_path / "cameras.yaml"
    config.write_text("cameras: {}")
    assert cli("detect", video, "-o", config).exit_code == 1
    for _ in range(2):
        outputs = "-o", tmp_path / "a.jsonl", "--annotate", tmp_path / "a.mp4"
        assert cli("detect", video, *outputs).exit_code == 0


def test_calibrate_leaves_an_unrelated_picture_and_replaces_its_own(cli, tmp_path):
    (tmp_path / "porch.png").write_bytes(b"mine")
    for _ in range(2):
        assert "porch-2.png" in cli("calibrate", DEMO, "-o", tmp_path / "porch.json").stdout
    assert (tmp_path / "porch.png").read_bytes() == b"mine"
    assert len(list(tmp_path.iterdir())) == 3


def test_standard_output_by_name_is_added_to(video, tmp_path):
    everything = tmp_path / "all.jsonl"
    everything.write_text("earlier\n")
    with everything.open("a") as file:
        subprocess.run([*PROGRAM, "detect", video, "-o", "/dev/stdout"], stdout=file, check=True)
    lines = everything.read_text().splitlines()
    assert (lines[0], len(lines)) == ("earlier", 41)


def test_a_private_file_stays_private(cli, video, tmp_path):
    (output := tmp_path / "a.jsonl").touch(0o600)
    assert cli("detect", video, "-o", output).exit_code == 0
    assert output.stat().st_mode & 0o777 == 0o600


def test_sigterm_leaves_no_draft(tmp_path):
    words = ["detect", DEMO, "--detector", "hog", "-o", "a.jsonl", "--annotate", "a.mp4"]
    with subprocess.Popen([*PROGRAM, *words], cwd=tmp_path) as process:
        wait_until(lambda: len(list(tmp_path.iterdir())) == 2, "the drafts")
        process.terminate()
    assert (process.returncode, list(tmp_path.iterdir())) == (128 + signal.SIGTERM, [])


@pytest.mark.parametrize(
    ("words", "status", "expected"),
    [
        ("--help", 0, "adapt"),
        ("train --help", 0, "--minutes"),
        ("render cutouts --help", 0, "--view"),
        (
            "train . -o run",
            1,
            'needs torch, which is in the `train` extra: pip install ".[train]"\n',
        ),
    ],
)
def test_model_export_without_its_extra(tmp_path, words, status, expected):
    code = """if True:
        import sys
        sys.modules.update(dict.fromkeys(["torch", "onnx", "sklearn", "embreex"]))
        del sys.modules["torch"]
        class Absent:
            def find_spec(self, name, *_):
                if name == "torch":
                    raise ModuleNotFoundError(name=name)
        sys.meta_path.insert(0, Absent())
        from model_export.cli import main
        main()
    """
    command = [sys.executable, "-c", code, *words.split()]
    run = subprocess.run(command, cwd=tmp_path, text=True, capture_output=True)
    assert run.returncode == status
    assert expected in run.stdout + run.stderr and "Traceback" not in run.stderr
