import pytest
from hypothesis import given
from hypothesis import strategies as st

from nvr_plugin.config import read_config, safe_id
from nvr_plugin.errors import InputError
from nvr_plugin.service.settings import CameraConfig, ServiceConfig, shard_of

CAMERA = "cameras:\n  porch:\n    source: rtsp://127.0.0.1/sub\n"
TRIANGLE = [(0.1, 0.2), (0.9, 0.2), (0.5, 1.0)]


@pytest.fixture
def load(tmp_path):
    def read(text):
        path = tmp_path / "config.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_config(path, ServiceConfig)

    return read


@pytest.mark.parametrize(
    ("text", "line", "advice"),
    [
        (CAMERA + "    fps:5\n", 4, "put a space after 'fps:'"),
        ("mqtt:\n  host:broker\n" + CAMERA, 2, "put a space after 'host:'"),
        ("mqtt: {host:broker}\n" + CAMERA, 1, "space after each colon"),
        (CAMERA + "\tfps: 5\n", 4, "tab"),
        (CAMERA + "\xa0\xa0\xa0\xa0fps: 5\n", 4, "non-breaking space"),
        (CAMERA.replace("cameras", "camera"), 1, "did you mean 'cameras'"),
        (CAMERA + "    zone: {}\n", 4, "did you mean 'zones'"),
        (CAMERA + "snapshots: true\n", 4, "indentation"),
        (CAMERA + "    fps: fast\n", 4, "cameras.porch.fps: expected a plain number"),
        (CAMERA + "    fps: nan\n", 4, "cameras.porch.fps"),
        ("defaults:\n  fps: 0\n" + CAMERA, 2, "defaults.fps"),
        (CAMERA + "    detector: grit\n", 4, "'grit' is not a detector"),
        (CAMERA + "  porch:\n    source: b.mp4\n", 4, "'porch' was already given on line 2"),
        (CAMERA + "  Porch!:\n    source: b.mp4\n", 1, "would share the id porch"),
        (CAMERA + "    zones:\n      a b: 0,0,1,0,1,1\n      a-b: 0,0,1,0,1,1\n", 4, "id a_b"),
        (CAMERA + "    zones:\n      step: 0,0,640,0,640,360\n", 5, "cameras.porch.zones.step"),
        (CAMERA + "    zones:\n      step: 0,0,1,0,1\n", 5, "needs an x and a y"),
        (CAMERA + "    masks: ['0,0,640,0,640,360']\n", 4, "divide pixels"),
        (CAMERA + "    zones:\n      a: {coordinates: '0,0', inertia: 3}\n", 5, "only `coord"),
        (CAMERA + "    zones:\n      step: 0,0,1,1\n", 5, "at least 3"),
        (CAMERA + "    password: ${NVR_PLUGIN_UNSET}\n", 4, "NVR_PLUGIN_UNSET is not set"),
        (CAMERA + "    username: me\n    password: #1\n", 5, "single quotes"),
        (CAMERA + "    password: !secret porch\n", 4, "${NAME}"),
        (CAMERA + "---\n" + CAMERA, 4, "second YAML document"),
        ("cameras:\n  porch: {fps: 5}\n", 2, "'source' is missing"),
        ("cameras:\n", 1, "at least one camera"),
        ("mqtt: {host: 'mqtt://broker'}\n" + CAMERA, 1, "only a name or address"),
        ("mqtt: {host: broker, topic_prefix: a/+}\n" + CAMERA, 1, "mqtt.topic_prefix"),
        ("mqtt: {host: broker, ca_file: ca.pem}\n" + CAMERA, 1, "tls: true"),
        ("web: {host: 0.0.0.0}\n" + CAMERA, 1, "set a password"),
        ("web: {host: 0.0.0.0, password: ''}\n" + CAMERA, 1, "set a password"),
    ],
)
def test_a_fault_gives_one_line_with_file_place_and_fix(load, text, line, advice):
    with pytest.raises(InputError) as caught:
        load(text)
    message = str(caught.value)
    assert f"config.yaml, line {line}: " in message
    assert advice in message
    assert "\n" not in message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no settings"),
        (CAMERA.encode("utf-16"), "save it as UTF-8"),
        (b"#" * 1_000_001, "at most 1 MB"),
        (b"a: " + b"[" * 5000, "nested too deeply"),
        (b"a: &a [*a]", "nested too deeply"),
        (
            b"a0: &a0 [x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30)).encode(),
            "aliases",
        ),
    ],
    ids=["empty", "utf-16", "large", "deep", "circular", "alias bomb"],
)
def test_unusable_files_are_refused(load, content, cause):
    with pytest.raises(InputError, match=cause):
        load(content)


def test_bom_and_crlf_change_nothing(load):
    text = (
        "mqtt:\n  host: broker\n"
        + CAMERA
        + "    zones:\n      a: >\n        0,0,1,0,\n        1,1\n"
    )
    assert load("\ufeff" + text.replace("\n", "\r\n")) == load(text)


@pytest.mark.parametrize("typed", ["012345", "101", "off", "1e3", "12:30", "null", "2024-01-02"])
def test_names_and_passwords_are_the_text_that_was_typed(load, typed):
    config = load(
        f"mqtt:\n  host: broker\n  username: {typed}\n  password: {typed}\n"
        f"cameras:\n  {typed}:\n    source: a.mp4\n    zones:\n      {typed}: 0,0,1,0,1,1\n"
    )
    assert config.mqtt.username == config.mqtt.password.get_secret_value() == typed
    assert list(config.cameras) == list(config.cameras[typed].zones) == [typed]


@pytest.mark.parametrize(
    "typed",
    [
        "0.1,0.2,0.9,0.2,0.5,1",
        "\n        - 0.1,0.2\n        - 0.9,0.2\n        - 0.5,1",
        "[[0.1, 0.2], [0.9, 0.2], [0.5, 1]]",
        "\n        coordinates: 0.1,0.2,0.9,0.2,0.5,1",
    ],
)
def test_zones_pasted_from_frigate(load, typed):
    config = load(f"{CAMERA}    zones:\n      step: {typed}\n")
    assert config.cameras["porch"].zones == {"step": TRIANGLE}


def test_a_camera_overrides_the_defaults(load):
    config = load("defaults: {fps: 2, snapshots: yes}\n" + CAMERA + "    fps: 8\n  b: {source: b}")
    assert [(c.fps, c.snapshots) for c in config.cameras.values()] == [(8, True), (2, True)]


def test_paths_start_at_the_configuration(load, tmp_path):
    config = load("cameras:\n  hall: {source: hall.mp4, model: own.onnx}")
    hall = config.cameras["hall"]
    assert {hall.file.parent, hall.model.parent, config.state_folder.parent} == {tmp_path}


def test_only_named_variables_are_substituted_and_only_once(load, monkeypatch):
    monkeypatch.setenv("SECRET", "a: #${SECRET}")
    config = load(CAMERA + "    username: me\n    password: '$SECRET{SECRET}${}${SECRET}'")
    assert config.cameras["porch"].password.get_secret_value() == "$SECRET{SECRET}${}a: #${SECRET}"


def test_separate_credentials_are_encoded_and_a_url_is_not(load):
    config = load(
        CAMERA + "    username: me\n    password: '#@{}%40'\n"
        "  typed: {source: 'rtsp://me:a%40b@127.0.0.1/sub'}"
    )
    assert config.cameras["porch"].url() == "rtsp://me:%23%40%7B%7D%2540@127.0.0.1/sub"
    assert config.cameras["typed"].url() == "rtsp://me:a%40b@127.0.0.1/sub"


@pytest.mark.parametrize(
    "line",
    [
        "source: rtsp://me:hunter2#@127.0.0.1/sub",
        "source: rtsp://me:hunter2/x@127.0.0.1/sub",
        "source: rtps://me:hunter2@127.0.0.1/sub",
        "source: me:hunter2@127.0.0.1/sub",
        "source: 127.0.0.1/sub?password=hunter2",
        "source:rtsp://me:hunter2@127.0.0.1/sub",
        "rtsp://me:hunter2@127.0.0.1/sub: x",
        "password:hunter2",
        "password: *hunter2",
        "password: !hunter2",
        "password: @hunter2",
        "password: {hunter2}",
        "password: [hunter2]",
        'password: "hunter2\\q"',
        "pasword: hunter2",
    ],
)
def test_no_error_shows_a_password(cli, tmp_path, line):
    (tmp_path / "config.yaml").write_text(f"cameras:\n  porch:\n    {line}\n    detector: motion\n")
    result = cli("check", tmp_path / "config.yaml")
    assert result.exit_code == 1
    assert "config.yaml" in result.output
    assert "hunter2" not in result.output


@pytest.mark.parametrize("command", ["check", "run"])
def test_a_missing_video_is_named(cli, tmp_path, command):
    (tmp_path / "config.yaml").write_text("cameras: {hall: {source: hall.mp4, detector: motion}}")
    result = cli(command, tmp_path / "config.yaml")
    assert result.exit_code == 1
    assert f"cameras.hall.source: {tmp_path}/hall.mp4 does not exist" in result.output


def test_ids_of_names():
    assert safe_id("Café front-door") == "cafe_front_door"
    assert safe_id("玄関") != safe_id("裏庭")


@given(st.text(min_size=1, max_size=64))
def test_any_name_gives_an_id_that_is_safe_in_topics_and_file_names(name):
    assert safe_id(name)
    assert set(safe_id(name)) <= set("abcdefghijklmnopqrstuvwxyz0123456789_")


def test_shards_split_the_cameras_and_a_new_shard_moves_few(load):
    names = [f"camera {n}" for n in range(90)]
    config = load("cameras:\n" + "".join(f"  {name}: {{source: a.mp4}}\n" for name in names))
    shards = [config.shard(index, 3) for index in range(3)]
    assert sorted(name for shard in shards for name in shard.cameras) == sorted(names)
    assert min(len(shard.cameras) for shard in shards) >= 20
    assert len({shard.instance for shard in shards}) == 3
    assert all(shard_of(name, 4) in (shard_of(name, 3), 3) for name in names)


@pytest.mark.parametrize("shard", ["3/3", "1", "-1/2", "0/0"])
def test_a_wrong_shard_is_refused(cli, shard):
    assert "K from 0 to N-1" in cli("run", "config.yaml", "--shard", shard).output


@pytest.mark.parametrize(
    ("text", "cure"),
    [
        ("cameras:\n  rtsp://me:hunter2@camera/sub:\n    fps: 5\n", "porch: {source: URL}"),
        ('cameras:\n  "me:hunter2@camera": {source: a.mp4}\n', "porch: {source: URL}"),
        ("cameras: {a: {source: 'rtsp://me:{FRIGATE_RTSP_PASSWORD}@camera'}}", "'${FRIGATE_RTSP"),
        (CAMERA + "    password: {FRIGATE_RTSP_PASSWORD}\n", "'${FRIGATE_RTSP_PASSWORD}'"),
        ("cameras: {a: {source: 'rtsp://me:12/hunter2@camera/sub'}}", "username and password"),
        ("cameras: {a: {source: 'rtsp://me:/hunter2@10.0.0.2:554'}}", "username and password"),
        ("cameras: {a: {source: 'rtsp://me:a@b/hunter2@camera/sub'}}", "username and password"),
        *(
            (CAMERA + f"web: {{host: 0.0.0.0, password: {blank}}}", "the password is empty")
            for blank in ("null", "~", "''", "' '")
        ),
        (CAMERA + "web:\n  password:\n", "the password is empty"),
        (CAMERA + "    rotate: 45\n", "90, 180 or 270"),
        (CAMERA + "    aspect: wide:9\n", "such as 16:9"),
    ],
)
def test_a_slip_is_refused_with_its_cure_and_no_secret(cli, tmp_path, text, cure):
    (tmp_path / "a.yaml").write_text(text)
    message = cli("check", tmp_path / "a.yaml").stderr
    assert cure in message and "hunter2" not in message


@pytest.mark.parametrize("url", ["rtsp://camera:554/user=me@home", "rtsp://10.0.0.2:554/live@2"])
def test_an_at_sign_in_a_path_is_no_slip(url):
    assert CameraConfig(source=url).url() == url


@pytest.mark.parametrize(
    "typed",
    [
        "0,0,1,0,1,1",
        "[0,0,1,0,1,1]",
        "[[0,0],[1,0],[1,1]]",
        "['0,0','1,0','1,1']",
        "['0,0,1,0,1,1']",
    ],
)
def test_one_mask_needs_no_list(tmp_path, typed):
    (tmp_path / "a.yaml").write_text(
        f"{CAMERA}    masks: {typed}\n    aspect: 16:9\n    rotate: 90"
    )
    (camera,) = read_config(tmp_path / "a.yaml", ServiceConfig).cameras.values()
    assert (camera.masks, camera.aspect, camera.rotate) == ([[(0, 0), (1, 0), (1, 1)]], 16 / 9, 90)
