"""The keyword print, and the line of the log that gives the cost."""

import re
import subprocess

import numpy as np
import pytest
from running import PEER, Lammps, argon, finish, with_plumed

COMPUTE = "compute cn A gpucoord group B r0 4 cutoff 6.8\nfix md all nve\n"
STEER = "variable at equal 60+0.1*step\nfix b all gpucoord harmonic c_cn 0.1 v_at print rows 5\n"
BIASES = {
    "harmonic": STEER,
    "plumed": "fix b all gpucoord plumed plumed.dat print rows 5 outfile out restart ${again}\n",
    "colvars": "fix b all gpucoord colvars in.colvars c_cn print rows 5\n",
}
START = argon() + "variable again index no\n" + COMPUTE
RESUME = "read_restart saved\nneigh_modify delay 0\nvariable again index yes\n" + COMPUTE


@pytest.fixture
def ours(tmp_path):
    lammps = Lammps(tmp_path / "ours", environment=with_plumed(PEER))
    lammps.write("plumed.dat", "cn: EXTRACV NAME=cn\nRESTRAINT ARG=cn AT=60 KAPPA=0.4 STRIDE=2\n")
    lammps.write(
        "in.colvars",
        "colvar {\nname n\ngpucoord { compute cn }\n}\n"
        "harmonic {\ncolvars n\ncenters 60\nforceConstant 0.1\n}\n",
    )
    return lammps


def header(lammps, name="rows"):
    return (lammps.folder / name).read_text().splitlines()[0]


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("bias", BIASES)
def test_the_rows_are_the_fixs_output(ours, bias, ranks):
    work = bias == "harmonic"
    columns = "$(time) $(f_b[1]) $(f_b[2]) $(f_b)" + " $(f_b[3])" * work
    watch = f'fix w all print 5 "{columns}" file wanted screen no\nthermo 5\n'
    ours.run(START + BIASES[bias] + watch + "run 22", ranks=ranks)
    assert header(ours) == "#! FIELDS time cn cn.slope b.bias" + " b.work" * work
    assert len(ours.table("rows")) == 5 and ours.table("rows")[-1].all()
    np.testing.assert_allclose(ours.table("rows"), ours.table("wanted"), rtol=1e-11)


def test_plumed_reads_the_columns_by_name(ours):
    ours.run(START + STEER + "run 20")
    ours.write(
        "read.dat",
        "cn: READ FILE=rows VALUES=cn IGNORE_TIME\nw: READ FILE=rows VALUES=b.work IGNORE_TIME\n"
        "PRINT ARG=cn,w.work FILE=seen FMT=%.12g\n",
    )
    command = [PEER / "bin/plumed", "--no-mpi", "driver", "--noatoms", "--plumed", "read.dat"]
    subprocess.run(command, cwd=ours.folder, check=True, capture_output=True)
    np.testing.assert_array_equal(ours.table("seen")[:, 1:], ours.table("rows")[:, [1, 4]])


def test_printing_changes_no_bit_of_the_trajectory(ours):
    second = "fix c all gpucoord linear c_cn 0.3\nrun 20"
    ours.run(START + STEER + second + finish("1"))
    ours.run(START + STEER.replace(" print rows 5", "") + second + finish("2"))
    np.testing.assert_array_equal(ours.table("forces1.txt"), ours.table("forces2.txt"))


@pytest.mark.parametrize(
    "runs",
    [
        "run 10\nrun 0\nrun 10",
        "run 20 every 5 NULL",
        "run 7\nrun 13 pre no",
        "minimize 0 0 0 0\nrun 20",
    ],
)
def test_each_step_has_one_row(ours, runs):
    ours.run(START + STEER + runs)
    np.testing.assert_allclose(ours.table("rows")[:, 0], 8.6 * np.arange(0, 21, 5))


def test_an_inner_level_of_respa_prints_the_end_of_each_step(ours):
    watch = 'fix w all print 5 "$(c_cn)" file wanted screen no\n'
    ours.run(START + "run_style respa 2 4\n" + STEER + "fix_modify b respa 1\n" + watch + "run 20")
    np.testing.assert_allclose(ours.table("rows")[:, 1], ours.table("wanted")[:, 0], rtol=1e-11)


def test_a_scan_has_a_row_for_each_position(ours):
    ours.run(START + STEER + "run 0\ndisplace_atoms one move 0.001 0 0 units box\n" * 3)
    assert len(set(ours.table("rows")[:, 1])) == len(ours.table("rows")) == 3


def test_a_rerun_prints_the_values_of_the_run(ours):
    dump = "dump d all custom 5 frames id x y z\ndump_modify d format float %.17g\n"
    ours.run(START + STEER + dump + "run 20")
    log = ours.run(START + STEER + "rerun frames dump x y z")
    np.testing.assert_allclose(ours.table("rows")[:, :4], ours.table("bck.0.rows")[:, :4], 1e-9)
    assert "Cost of" not in log


def test_old_files_are_backed_up(ours):
    ours.write("rows", "first")
    ours.write("bck.0.rows", "oldest")
    ours.run(START + STEER + "run 0")
    assert [header(ours, f"bck.{k}.rows") for k in (0, 1)] == ["oldest", "first"]
    assert len(ours.table("rows")) == 1


@pytest.mark.parametrize("saved", [10, 12])
@pytest.mark.parametrize("bias", BIASES)
def test_a_resumed_run_extends_its_file(ours, bias, saved):
    ours.run(START + BIASES[bias] + f"run {saved}\nwrite_restart saved\nrun 20 upto")
    whole = ours.table("rows")
    torn = (ours.folder / "rows").read_text() + " 21"
    ours.write("rows", torn)
    log = ours.run(RESUME + BIASES[bias] + "run 20 upto")
    np.testing.assert_allclose(ours.table("rows"), whole, rtol=1e-8)
    side = f"after{saved}.0.rows"
    assert side in log and (ours.folder / side).read_text().split("\n") == torn.split("\n")[4:]


def test_a_file_with_other_columns_is_not_extended(ours):
    ours.run(START + STEER + "run 10\nwrite_restart saved")
    ours.write("rows", "#! FIELDS time other\n 0 1\n")
    assert "has other columns" in ours.run(RESUME + STEER + "run 0")
    assert ours.table("bck.0.rows").tolist() == [[0, 1]] and len(ours.table("rows")) == 1


def test_each_partition_has_its_own_file(ours):
    script = START + STEER.replace("rows", "rows.dat") + "run 5"
    ours.run(script, ranks=2, switches=["-partition", "2x1"])
    assert [len(ours.table(f"rows.{k}.dat")) for k in (0, 1)] == [2, 2]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("linear c_cn 1 print", "missing value for print's file"),
        ("linear c_cn 1 print rows 0", "print's N must be an integer from 1"),
        ("linear c_cn 1 print a 1 print b 1", "'print' is repeated"),
        ("linear c_cn 1 print no/rows 1", "can't write no/rows: No such file"),
        ("linear c_cn 1 print log.lammps 1", "already writes log.lammps"),
        ("linear c_cn 1 print a 1\nfix c all gpucoord linear c_cn 1 print ./a 1", "already writes"),
        ("linear c_cn 1 print a 1\nfix c all gpucoord plumed own.dat", "already writes a"),
        ("linear c_time 1 print a 1", "give that compute another ID"),
    ],
)
def test_bad_input_names_its_cause(ours, lines, message):
    ours.write("own.dat", "cn: EXTRACV NAME=cn\nPRINT ARG=cn FILE=a\n")
    script = f"{START}compute time all gpucoord r0 4\nfix b all gpucoord {lines}\nrun 2"
    assert message in ours.error(script, ranks=2)


def test_each_run_logs_the_cost_of_all_biases_once(ours):
    runs = "fix c all gpucoord linear c_cn 0.3\nminimize 0 0 2 9\nrun 0\nrun 60\nrun 70"
    log = ours.run(START + STEER + runs)
    costs = re.findall(
        r"Cost of the gpucoord biases: (.*)% of a step \((.*) us\).*\nLoop time of (\S+) .* (\d+) steps",
        log,
    )
    assert len(costs) == log.count("Cost of") == 2
    for share, microseconds, seconds, steps in np.array(costs, float):
        assert share > 0
        # The two figures and LAMMPS's loop time describe the same steps, to their printed digits.
        step = 1e6 * seconds / steps
        assert abs(share - 100 * microseconds / step) <= 0.051 + 5.1 / step
