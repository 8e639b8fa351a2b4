"""After read_restart: when PLUMED resumes, and from what."""

import os
import shutil
import subprocess

import numpy as np
import pytest
from running import LAMMPS, PEER, ROOT, Lammps, argon, with_plumed

FIX = """compute cn A gpucoord group B r0 4 cutoff 6.8
fix md all nve
fix b all gpucoord plumed plumed.dat outfile plumed.log temp 140 """
FIRST = argon() + FIX + "\nrun 20\nwrite_restart saved\nrun 20\n"
METAD = "b: METAD ARG=cn SIGMA=0.5 HEIGHT=0.4 PACE=5 "
GRID = METAD + "GRID_MIN=0 GRID_MAX=300 GRID_BIN=3000 GRID_WFILE=whole GRID_WSTRIDE=15 "
OPES = "b: OPES_METAD ARG=cn SIGMA=0.5 BARRIER=20 PACE=5 FMT=%.15g STATE_WFILE=whole "


def give(lammps, bias):
    lammps.write(
        "plumed.dat", f"cn: EXTRACV NAME=cn\n{bias}\nPRINT ARG=cn,b.bias FILE=COLVAR FMT=%.10f\n"
    )
    return lammps


def again(keywords="", steps=20):
    return f"read_restart saved\nneigh_modify delay 0\n{FIX}{keywords}\nrun {steps}\n"


def text_of(lammps, name):
    return (lammps.folder / name).read_text()


@pytest.fixture
def ours(tmp_path):
    return Lammps(tmp_path / "ours", environment=with_plumed(PEER))


def test_the_bias_resumes_by_default(biased):
    give(biased, METAD).run(FIRST)
    unbroken = {name: biased.table(name) for name in ["HILLS", "COLVAR"]}
    assert "PLUMED resumes" in biased.run(again(), ranks=2)
    for name, rows in unbroken.items():
        np.testing.assert_allclose(biased.table(name), rows, rtol=1e-8)


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("name", ["atoms.xtc", "atoms.trr"])
def test_a_binary_trajectory_has_each_frame_once(biased, name, ranks):
    give(biased, f"{METAD}\nDUMPATOMS ATOMS=1-9 FILE={name} STRIDE=5").run(FIRST, ranks=ranks)
    biased.run(again(), ranks=ranks)
    # With so few atoms, neither format compresses, and all frames have one length.
    frames = np.fromfile(biased.folder / name, dtype=">i4").reshape(9, -1)
    assert frames[:, 2 if name == "atoms.xtc" else 17].tolist() == list(range(0, 41, 5))
    later = np.fromfile(biased.folder / f"after20.0.{name}", dtype=">i4")
    assert later.size == frames[5:].size


def test_projections_go_on_however_often_one_restart_file_is_read(biased):
    give(biased, METAD + "\nd: DISTANCE ATOMS=1,2\nDUMPPROJECTIONS ARG=d FILE=products").run(FIRST)
    unbroken = biased.table("products")
    for backups in ("100", "100", "0"):
        biased.environment["PLUMED_MAXBACKUP"] = backups
        assert "PLUMED resumes" in biased.run(again())
        np.testing.assert_allclose(biased.table("products"), unbroken, rtol=1e-8)


@pytest.mark.parametrize(
    ("change", "keywords", "reason"),
    [
        ("true", "restart no", None),
        ("sed -i s/0.4/0.3/ plumed.dat", "", "its input has changed"),
        ("rm COLVAR", "", "COLVAR is missing"),
        ("sed -i s/cn/nc/ COLVAR", "", "COLVAR has been replaced"),
    ],
)
def test_otherwise_it_starts_afresh_and_loses_nothing(ours, change, keywords, reason):
    give(ours, METAD).run(FIRST + f"shell {change}\nshell cp HILLS before\n")
    output = ours.run(again(keywords, steps=5))
    assert f"start afresh, since {reason}" in output if reason else "WARNING: Fix" not in output
    assert text_of(ours, "bck.0.HILLS") == text_of(ours, "before")
    assert len(ours.table("HILLS")) == 1 and ours.table("COLVAR")[0, 2] == 0


@pytest.mark.parametrize("bias", ["RESTART\n" + METAD, METAD + "RESTART=YES"])
def test_an_inputs_own_restart_cuts_nothing_back(ours, bias):
    ours.write("HILLS", "")
    ours.write("plumed.dat", bias.replace("b: METAD", "cn: EXTRACV NAME=cn\nMETAD") + "\n")
    ours.run(FIRST)
    hills = ours.table("HILLS")
    ours.run(again(steps=0) + 'print "$(f_b[1]) $(f_b) $(f_b[2])" file felt')
    np.testing.assert_array_equal(ours.table("HILLS"), hills)
    value, energy, slope = ours.table("felt")[0] * [1, 4.184, 4.184]
    # PLUMED stretches each hill to end at 0.
    x, floor = (value - hills[:, 1]) / 0.5, np.exp(-6.25)
    gaussians = 0.4 * np.exp(-(x**2) / 2) * (x**2 < 12.5) / (1 - floor)
    assert len(hills) == 8 and slope == pytest.approx(-gaussians @ x / 0.5)
    assert energy == pytest.approx(np.maximum(gaussians - 0.4 * floor / (1 - floor), 0).sum())


def test_hills_that_other_walkers_read_lose_only_a_torn_row(ours):
    ours.write("HILLS.1", "")
    give(ours, METAD + "WALKERS_N=2 WALKERS_DIR=. WALKERS_RSTRIDE=5 WALKERS_ID=0").run(FIRST)
    hills = text_of(ours, "HILLS.0")
    ours.write("HILLS.0", hills + " 0.3")
    assert "since other walkers read it" in ours.run(again(steps=5))
    assert text_of(ours, "HILLS.0").startswith(hills) and len(ours.table("HILLS.0")) == 9
    assert len(ours.table("COLVAR")) == 26


def assert_resumes_whole(lammps, bias, reader, damage):
    give(lammps, bias).run(FIRST)
    unbroken = {name: lammps.table(name) for name in ["COLVAR", "whole"]}
    subprocess.run(damage, shell=True, cwd=lammps.folder, check=True)
    give(lammps, bias + reader).run(again())
    for name, rows in unbroken.items():
        # A grid is written with nine decimals.
        np.testing.assert_allclose(lammps.table(name), rows, rtol=1e-8, atol=1e-7)


@pytest.mark.parametrize(
    ("bias", "reader", "damage"),
    [
        (GRID, "GRID_RFILE=whole", "truncate -s 999 whole"),
        (GRID, "GRID_RFILE=copy", "mv whole copy"),
        (GRID + "STORE_GRIDS ", "GRID_RFILE=whole", "true"),
    ],
    ids=["torn", "moved", "series"],
)
def test_a_grid_resumes_as_it_was_at_the_restart_file(biased, bias, reader, damage):
    assert_resumes_whole(biased, bias, reader, damage)


@pytest.mark.skipif(
    "GPUCOORD_PLUMED_OPES" not in os.environ,
    reason="conda-forge has no PLUMED with OPES: set GPUCOORD_PLUMED_OPES to the kernel of one",
)
@pytest.mark.parametrize("reader", ["", "STATE_RFILE=whole"])
@pytest.mark.parametrize("more", ["", "STATE_WSTRIDE=15 ", "STATE_WSTRIDE=15 STORE_STATES "])
def test_an_opes_state_resumes_as_it_was_at_the_restart_file(ours, more, reader):
    ours.environment["PLUMED_KERNEL"] = os.environ["GPUCOORD_PLUMED_OPES"]
    assert_resumes_whole(ours, OPES + more, reader, "true")
    assert text_of(ours, "whole").count("FIELDS") == (2 if "STORE" in more else 1)


def test_a_version_3_file_opens_whole(biased):
    made_by = (ROOT / "unittest/data/in.restart-v3").read_text()
    metad = made_by[made_by.index("METAD") :].split('"')[0]
    biased.write("plumed.dat", f"c: EXTRACV NAME=c\n{metad} GRID_RFILE=grid\n")
    shutil.copy(ROOT / "unittest/data/v3.restart", biased.folder)
    output = biased.run("""read_restart v3.restart
compute c all gpucoord r0 1
fix b all gpucoord linear c_c 14
fix p all gpucoord plumed plumed.dat
run 0
print "work $(f_b[3]:%.6f) bias $(f_p:%.6f)"
""")
    assert "work 7.000000 bias 2.000000" in output


QUITTER = """#include "lammps/at_finalize.h"
#include <cstdio>
#include <cstdlib>
using gpucoord::AtFinalize;
struct Library { ~Library() { std::puts("unloaded"); } };
int main()
{
  { const AtFinalize deleted([] { std::puts("deleted"); }); }
  new AtFinalize([] { std::puts("final jobs"); });
  AtFinalize::precede_statics();
  static const Library library;
  AtFinalize::precede_statics();
  std::exit(0);
}
"""


def test_final_jobs_run_once_at_an_exit_without_mpi(tmp_path):
    source = ROOT / "src/USER-GPUCOORD"
    (tmp_path / "quit.cpp").write_text(QUITTER)
    command = ["c++", "-std=c++17", f"-I{LAMMPS}/src/STUBS", f"-I{source}", "quit.cpp"]
    subprocess.run([*command, source / "lammps/at_finalize.cpp"], cwd=tmp_path, check=True)
    printed = subprocess.check_output(tmp_path / "a.out", text=True)
    assert printed.splitlines() == ["deleted", "final jobs", "unloaded"]
