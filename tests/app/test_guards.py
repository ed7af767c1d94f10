import io
import json
import socket
import urllib.request
from urllib.parse import urlsplit

import pytest

from tests.support.app import running_app
from tests.support.processes import wait_for
from traitwise_app import guards
from traitwise_app.command import AppOptions, create_app

TABLE = b"species,mass,length\n" + b"".join(
    b"Aus s%d,%d,%d\n" % (n, n + 3, n * n) for n in range(9)
)


@pytest.fixture
def client(tmp_path, monkeypatch):
    monkeypatch.setattr(guards, "MOST_UPLOAD_BYTES", 10_000)
    client = create_app(AppOptions(folder=tmp_path / "app", jobs=1), "secret").test_client()
    assert add(client, "traits.csv").json == {"added": ["traits.csv"]}
    return client


def add(client, name, content=TABLE, **settings):
    return client.post("/secret/files", data={"file": (io.BytesIO(content), name)}, **settings)


@pytest.mark.parametrize("address", ["/", "/files", "/wrong/", "/é/", "/static/app.css"])
def test_nothing_is_served_without_the_token(client, address):
    assert client.get(address).status_code == 403
    assert client.get("/secret/").status_code == 200


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "other.test"},
        {"Host": "localhost.other.test"},
        {"Origin": "http://other.test"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
    ],
)
def test_other_hosts_and_sites_are_refused(client, header):
    assert add(client, "more.csv", headers=header).status_code == 403
    assert "more.csv" not in client.get("/secret/files").text


def test_an_upload_past_the_limit_is_refused(client):
    reply = add(client, "large.csv", b"1" * 20_000)
    assert (reply.status_code, "limit" in reply.text) == (413, True)


@pytest.mark.parametrize("name", ["../../out.csv", "..\\out.csv", "..", "-x.csv", "/tmp/out.csv"])
def test_an_upload_stays_in_its_folder(client, tmp_path, name):
    [kept] = add(client, name).json["added"]
    files = {path for path in tmp_path.rglob("*") if path.is_file()}
    assert files == {tmp_path / "app" / "files" / each for each in (kept, "traits.csv")}
    assert kept[0] not in ".-"


def test_a_file_that_names_others_is_refused(client):
    assert "names other files" in add(client, "study.toml").json["mistakes"][""]


@pytest.mark.parametrize("option", ["plugin", "scheduler", "out", "jobs", "preset"])
def test_a_request_sets_no_local_option(client, option):
    reply = client.post("/secret/studies/predict", data={"table": "traits.csv", option: "1"})
    assert (reply.status_code, reply.text) == (400, f"The app has no option {option!r}.")


def test_a_request_names_no_path(client, tmp_path):
    (mine := tmp_path / "mine.csv").write_bytes(TABLE)
    data = {"table": str(mine), "tree": "../../mine.csv", "transform": f"fill(pairs='{mine}')"}
    for address in ("/secret/studies/predict", "/secret/studies/predict/review"):
        assert client.post(address, data=data).json["mistakes"].keys() == data.keys()
    assert client.post("/secret/files/remove", data={"name": "../../mine.csv"}).status_code == 400
    assert client.get("/secret/runs/../results/mine.csv").status_code == 404
    assert mine.exists()


def test_mistakes_name_no_flag_and_the_command_is_the_forms(client):
    data = {"table": "traits.csv", "targets": ["mass", "length"], "draws": "-1", "model": "rigde"}
    reply = client.post("/secret/studies/predict/review", data=data).json
    assert reply["mistakes"]["draws"] == "The least allowed is 0, got -1."
    assert "did you mean 'ridge'" in reply["mistakes"]["model"]
    assert reply["columns"] == ["species", "mass", "length"]
    assert reply["command"].startswith("traitwise predict traits.csv --targets mass,length --")


def test_a_report_names_options_as_the_form_does(client):
    add(client, "twice.csv", TABLE + b"Aus s8,11,64\nAus s9,,81\n")
    form = {"table": "twice.csv", "individual": "species", "model": "mean", "targets": "mass"}
    address = client.post("/secret/studies/predict", data=form).json["go"]
    wait_for(lambda: "go" in client.get(f"{address}/progress").json)
    page = client.get(f"{address}/results/report.html").text
    assert ("“Individual” names" in page, "--individual" in page) == (True, False)


def test_users_text_stays_text(client):
    add(client, "odd.csv", TABLE.replace(b"mass", b"<img src=x>"))
    assert "&lt;img src=x&gt;" in client.get("/secret/files").text


def child_with(argument):
    """A process that has just started, or has ended, shows no arguments."""
    psutil = pytest.importorskip("psutil")

    def found():
        children = (p.as_dict(["pid", "cmdline"]) for p in psutil.Process().children())
        return [each["pid"] for each in children if argument in (each["cmdline"] or ())]

    return psutil.Process(*wait_for(found))


def test_a_killed_run_leaves_the_app_working(client, tmp_path):
    address = client.post("/secret/studies/predict/demo").json["go"]
    child_with("traitwise_app.job").kill()
    wait_for(lambda: "go" in client.get(f"{address}/progress").json)
    assert "stopped before it finished" in client.get(address).text
    [request] = tmp_path.glob("app/runs/*/request.json")
    assert json.loads(request.read_text())["command"] in client.get(address).text


def test_it_prints_its_address_and_listens_on_loopback_alone(tmp_path):
    psutil = pytest.importorskip("psutil")
    with running_app("--folder", tmp_path / "app") as address:
        with urllib.request.urlopen(address) as page:
            assert b"Add your files" in page.read()
        app = child_with("--no-browser")
        listening = {c.laddr for c in app.net_connections() if c.status == psutil.CONN_LISTEN}
    assert listening == {("127.0.0.1", urlsplit(address).port)}
    assert (tmp_path / "app").stat().st_mode & 0o077 == 0


def test_a_port_in_use_is_named(cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, errors = cli("app", "--port", taken.getsockname()[1], "--folder", tmp_path)
    assert (status, "is not free" in errors) == (2, True)
