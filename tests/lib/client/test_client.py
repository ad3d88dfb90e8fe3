"""Our client against Hadoop's end of Pipes, as tests/dumps recorded it."""

import socket
import subprocess

import pytest
from support.jobs import write
from support.recorded_traffic import TASKS, TEXT, lines_of, meaning, messages, recorded


def downlink_for(sh, name):
    """The split of map-own-reader names a file in /tmp; this one of the same length is in the test's folder."""
    write(sh, "in/a.txt", "to be or\nnot to be\n")
    down = recorded(name, "down")
    return down.replace(b"\x1afile:/tmp/job/own/in/a.txt", b"\x1afile:././././././/in/a.txt")


def client_environment(sh, **variables):
    return {"hadoop.pipes.shared.secret.location": str(write(sh, "secret", "open-sesame")), **variables}


def over_a_socket(sh, program, downlink):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(30)
        variables = client_environment(sh, **{"mapreduce.pipes.command.port": str(server.getsockname()[1])})
        with subprocess.Popen(program, cwd=sh.folder, env=variables), server.accept()[0] as connection:
            connection.settimeout(30)
            connection.sendall(downlink)
            return connection.makefile("rb").read()


def over_a_command_file(sh, program, downlink):
    variables = client_environment(sh, **{"mapreduce.pipes.commandfile": str(write(sh, "commands", downlink))})
    subprocess.run(program, cwd=sh.folder, env=variables, timeout=30)
    return (sh.folder / "commands.out").read_bytes()


@pytest.mark.parametrize("transport", [over_a_socket, over_a_command_file])
@pytest.mark.parametrize("name", TASKS)
def test_our_client_answers_hadoop_as_apaches_did(sh, programs, name, transport):
    uplink = transport(sh, programs / TASKS[name][0], downlink_for(sh, name))
    assert meaning(uplink) == meaning(recorded(name, "up"))


def test_our_client_runs_hadoops_own_command_file(sh, programs):
    kept, _ = meaning(over_a_command_file(sh, programs / "wordcount", recorded("downlink", "data")))
    assert lines_of(kept).decode() == "".join(f"{word}\t1\n" for word in TEXT.split())
    assert kept[-1] == (54,)


def test_our_client_sends_nothing_to_a_parent_with_another_secret(sh, programs):
    downlink = recorded("map-piped", "down").replace(b"MPPNFyEg", b"mppnfyeg")
    assert over_a_command_file(sh, programs / "wordcount", downlink) == b""


@pytest.mark.parametrize("name", ["map-piped", "reduce"])
def test_our_client_gives_the_same_records_over_text(sh, name):
    forms = {
        "START": "start\t{version}",
        "RUN_MAP": "runMap\tsplit\t{reducers}\ttrue",
        "SET_INPUT_TYPES": "setInputTypes\t{key_class}\t{value_class}",
        "MAP_ITEM": "mapItem\t0\t{value}",
        "RUN_REDUCE": "runReduce\t{partition}\ttrue",
        "REDUCE_KEY": "reduceKey\t{key}",
        "REDUCE_VALUE": "reduceValue\t{value}",
        "CLOSE": "close",
    }
    lines = [forms[line["type"]].format(**line) + "\n" for line in messages(name, "down") if line["type"] in forms]
    printed = sh("$PROGRAMS/wordcount", "".join(lines).encode("latin-1"), status=None).out.splitlines(keepends=True)
    records = b"".join(line.removeprefix(b"output\t") for line in printed if line.startswith(b"output\t"))
    assert records == lines_of(meaning(recorded(name, "up"))[0]).replace("é".encode(), rb"\c3\a9")
    assert printed[-1] == b"done\n"
