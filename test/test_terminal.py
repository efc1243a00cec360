"""Names from users' files reach the terminal and the pictures as text."""

import os
import shutil

import pytest

from dense_armor_ros._cli.terminal import print_table, warn

RAW, SPELLED = "a\x1b[2J\x07\x9b\u202e", r"a\x1b[2J\x07\x9b\u202e"


def test_an_error_spells_out_a_headers_control_characters(torques, tmp_path):
    (tmp_path / "a.csv").write_text(f"time,{RAW}/position\n0,1\n1,one\n", encoding="utf-8")
    assert SPELLED in torques.error("replay", "a.csv")


def test_warnings_and_tables_do_too(capsys):
    warn([RAW])
    print_table(RAW, [RAW], [[RAW]])
    output = capsys.readouterr()
    assert (output.err.count(SPELLED), output.out.count(SPELLED)) == (1, 3)


@pytest.mark.parametrize(("command", "suffix"), [("replay", "svg"), ("compare", "png")])
def test_a_latin_1_file_name_can_be_drawn(torques, arm_csv, command, suffix):
    name = os.fsdecode("café".encode("latin-1"))
    shutil.copy(arm_csv, f"{name}.csv")
    torques(command, f"{name}.csv", "--plot", f"{name}.{suffix}")
    assert os.path.getsize(f"{name}.{suffix}") > 10_000
