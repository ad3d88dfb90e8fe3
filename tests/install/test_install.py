"""The installed tree, moved elsewhere and used as a user would."""

import pytest

PROJECT = """
cmake_minimum_required(VERSION 3.16)
project(Mine CXX)
find_package(HadoopPipes 0.1 REQUIRED)
add_executable(wordcount ../wordcount.cc)
target_link_libraries(wordcount HadoopPipes::hadooppipes)
"""


@pytest.mark.parametrize(
    "command",
    [
        "c++ -std=c++98 -Imoved/include wordcount.cc -Lmoved/lib -lhadooppipes -lhadooputils -lcrypto -lpthread -o wc",
        "c++ wordcount.cc $(PKG_CONFIG_PATH=moved/lib/pkgconfig pkg-config --cflags --libs hadooppipes) -o wc",
        "cmake -S mine -B mine/b -DCMAKE_PREFIX_PATH=$PWD/moved && cmake --build mine/b && cp mine/b/wordcount wc",
    ],
    ids=["link line", "pkg-config", "find_package"],
)
def test_a_program_builds_against_the_install_and_runs(sh, build, tmp_path, command):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/CMakeLists.txt").write_text(PROJECT)
    sh(f'cmake --install "{build}" --prefix first && mv first moved')
    sh('cp "$SOURCE/tests/conformance/programs/wordcount.cc" . && echo a b a >in')
    sh(command, timeout=300)
    java = "-D mapreduce.pipes.isjavarecordreader=true -D mapreduce.pipes.isjavarecordwriter=true"
    sh(f"moved/bin/pipes-submit {java} -input in -output out -program ./wc")
    assert (tmp_path / "out/part-00000").read_text() == "a\t2\nb\t1\n"


def test_uninstall_removes_what_install_made_and_nothing_else(sh, build):
    sh(f'DESTDIR="$PWD/stage" cmake --install "{build}" --prefix /opt/p && touch stage/opt/p/include/hadoop/mine.hh')
    tools = sh("ls stage/opt/p/bin").out.decode().split()
    assert tools == [f"pipes-{name}" for name in ("child", "inspect", "reduce", "sort", "split", "submit")]
    sh("cd stage/opt/p/share && ls man/man7/pipes-stand-in.7 bash-completion/completions/pipes-sort")
    sh(f'"$SOURCE/.make/uninstall" "{build}" stage/opt/p')
    assert sh("find stage -not -type d").out == b"stage/opt/p/include/hadoop/mine.hh\n"
