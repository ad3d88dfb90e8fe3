"""-files, and the files that a task finds in its working folder."""

import sys

import pytest
from support.jobs import LIB, log_of, script, submit, write
from support.messages import fails, is_refused, warns


@pytest.mark.usefixtures("sorted_pairs")
@pytest.mark.parametrize("mode", [0o644, 0o755])
@pytest.mark.parametrize(("code", "name"), [("open('./table.txt')", "table.txt"), ("import helper", "helper.py")])
def test_a_file_or_module_that_was_not_shipped(sh, code, name, mode):
    write(sh, "src/m.py", f"#!{sys.executable}\n{code}\n", mode)
    write(sh, f"src/{name}", "")
    fails(sh, submit("-mapper m.py", "-files src/m.py"), f"{name} lies in {sh.folder}/src, but was not shipped")
    sh(submit("-mapper m.py", f"-files src/m.py,src/{name}"))


@pytest.mark.usefixtures("sorted_pairs")
def test_a_script_that_was_not_shipped(sh):
    script(sh, "m.sh", "cat")
    warns(sh, submit("-mapper m.sh"), "a task on a cluster would not have it", "-files m.sh")


@pytest.mark.usefixtures("sorted_pairs")
def test_no_execute_bit_matters_only_if_the_script_is_not_shipped(sh):
    write(sh, "m.sh", "#!/bin/sh\ncat\n")
    is_refused(sh, submit("-mapper m.sh"), 1, f"{sh.folder}/m.sh", "mode is 644")
    assert "WARN" not in log_of(sh(submit("-mapper m.sh", "-files m.sh")))


@pytest.mark.usefixtures("two_files")
def test_a_redirection_in_a_task_leaves_the_submitters_file_alone(sh):
    sh("""echo precious >notes; pipes-submit -input in -output out -mapper 'sh -c "echo x > notes; cat 2>>notes"'""")
    assert (sh.folder / "notes").read_text() == "precious\n"


@pytest.mark.usefixtures("two_files")
@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("-input in -mapper $PWD/src/m.sh", b"/src/m.sh, and call it m.sh"),
        ("-files src/m.sh -input in -mapper src/m.sh", b"loses its folder, so call it m.sh"),
        ("-input in -mapper cat -reducer none", b"did you mean NONE?"),
        ("-input in -mapper cat -reducer IdentityReducer", f"did you mean {LIB}.IdentityReducer?".encode()),
        ("-input in -mapper cat --summary pairs/summary", b"cannot write the report"),
    ],
)
def test_advice_names_what_to_type(sh, flags, advice):
    sh("mkdir src; printf '#!/bin/sh\\ncat\\n' >src/m.sh; chmod +x src/m.sh")
    assert advice in sh(f"pipes-submit {flags} -output out --strict", status=1).err
    assert not (sh.folder / "out").exists()
