import pytest

from benchmarks.frigate.sandbox import volumes_in
from nvr_plugin.config import read_config
from nvr_plugin.hosts.frigate.settings import PluginSettings


def test_it_writes_the_files_that_its_lines_mount(cli, tmp_path):
    folder = tmp_path / "my: config, #1"
    folder.mkdir()
    output = cli("frigate", folder, "--camera", "porch", "--camera", "007").stdout
    (package, package_target), (plugin, plugin_target) = volumes_in(output)
    assert (package / "hosts" / "frigate" / "startup.py").is_file()
    assert package_target == "/opt/frigate/nvr_plugin"
    assert "class NvrPluginApi" in plugin.read_text()
    assert plugin_target.startswith("/opt/frigate/frigate/detectors/plugins/")
    assert "Leave Frigate's config.yml as it is" in output
    assert list(read_config(folder / "nvr-plugin.yml", PluginSettings).cameras) == ["porch", "007"]


def test_an_upgrade_replaces_the_code_and_keeps_the_settings(cli, tmp_path):
    (package, _), _ = volumes_in(cli("frigate", tmp_path, "--camera", "porch").stdout)
    (package / "old_module.py").touch()
    settings, text = tmp_path / "nvr-plugin.yml", "cameras: {porch: {lens: fisheye}}"
    settings.write_text(text)
    assert cli("frigate", tmp_path).exit_code == 0
    assert not (package / "old_module.py").exists()
    assert "add drive under `cameras`" in cli("frigate", tmp_path, "--camera", "drive").stderr
    assert settings.read_text() == text


def test_a_folder_that_is_not_ours_is_left_alone(cli, tmp_path):
    notes = tmp_path / "nvr-plugin-code" / "nvr_plugin" / "notes.txt"
    notes.parent.mkdir(parents=True)
    notes.touch()
    assert "was not written by this command" in cli("frigate", tmp_path, "--camera", "a").stderr
    assert notes.exists()


@pytest.mark.parametrize("name", ["config.yml", "config.yaml"])
def test_a_misspelt_camera_is_refused_before_anything_is_written(cli, tmp_path, name):
    (tmp_path / name).write_text("cameras:\n  porch:\n    ffmpeg: {inputs: []}\n")
    assert "did you mean 'porch'?" in cli("frigate", tmp_path, "--camera", "prch").stderr
    assert cli("frigate", tmp_path, "--camera", "porch").exit_code == 0
    settings = tmp_path / "nvr-plugin.yml"
    assert "settings are valid" in cli("check", settings).stdout
    settings.write_text("cameras:\n  prch:\n")
    assert "did you mean 'porch'?" in cli("check", settings).stderr


def test_it_needs_a_camera(cli, tmp_path):
    assert "--camera NAME" in cli("frigate", tmp_path).stderr
    assert not list(tmp_path.iterdir())
