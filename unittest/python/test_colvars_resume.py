"""The files to which Colvars adds rows, over several jobs."""

import numpy as np
import pytest
from colvars_inputs import EABF, GRID, HILLS, ION, MD, METADYNAMICS, colvar, fix, version_in
from running import Lammps, argon

WITH_HILLS = colvar("n", ION, GRID + "runAve on\nrunAveLength 4") + HILLS.replace(
    "hillWidth", "writeHillsTrajectory on\nhillWidth"
)
TRAJECTORY = "out.colvars.traj"
HILLS_FILE = "out.colvars.metadynamics1.hills.traj"
# A script's error ends a job with no last state, as a kill would.
KILL = "variable now equal step\nfix kill all halt 1 v_now >= {} error hard\n"


def steps(lammps, name=TRAJECTORY):
    return lammps.table(name)[:, 0].tolist()


def resume(lammps, config, commands, keywords=""):
    return lammps.run(f"read_restart saved\n{MD}{fix(lammps, config, keywords)}{commands}")


def test_killed_jobs_leave_the_files_of_an_unbroken_one(ours, tmp_path):
    whole = Lammps(tmp_path / "whole")
    whole.run(f"{argon()}{MD}{fix(whole, WITH_HILLS)}run 90")
    # Colvars writes its own files at other steps than LAMMPS does.
    bias = fix(ours, "colvarsRestartFrequency 35\n" + WITH_HILLS)
    job = f"{MD}{bias}restart 20 saved.*\nrun 90 upto"
    ours.error(f"{argon()}{KILL.format(37)}{job}")
    assert "after20.0.out.colvars.traj" in ours.error(
        f"read_restart saved.*\n{KILL.format(73)}{job}"
    )
    ours.run(f"read_restart saved.*\n{job}", ranks=2)
    for name in (TRAJECTORY, HILLS_FILE, "out.n.runave.traj"):
        np.testing.assert_allclose(ours.table(name), whole.table(name), rtol=1e-6, atol=1e-8)
    assert (ours.folder / TRAJECTORY).read_text().count("#") == 1
    assert steps(ours, "after20.0." + TRAJECTORY) == [25, 30, 35]
    assert steps(ours, "after60.0." + HILLS_FILE) == [70]


def test_the_files_of_opes_have_each_row_once(ours):
    opes = "opes_metad {\ncolvars n\nnewHillFrequency 5\nbarrier 2\ngaussianSigma 0.2\n"
    config = f"colvarsRestartFrequency 35\n{colvar('n', ION)}{opes}printTrajectoryFrequency 5\n}}\n"
    bias = fix(ours, config, "tstat md")
    job = f"fix md all nvt temp 140 140 400\ntimestep 1\n{bias}restart 20 saved.*\nrun 50 upto"
    if version_in(ours.error(f"{argon()}{KILL.format(37)}{job}")) <= "2024-06-04":
        pytest.skip("the Colvars in LAMMPS 4Feb2025 has no OPES")
    ours.run(f"read_restart saved.*\n{job}")
    for name, first in [("misc.traj", 0), ("kernels.dat", 5)]:
        picoseconds = steps(ours, "out.colvars.opes_metad1." + name)
        assert picoseconds == pytest.approx(np.arange(first, 51, 5) / 1000)


def test_a_history_of_free_energies_has_each_frame_once(ours):
    config = EABF.replace("fullSamples 2", "fullSamples 2\noutputFreq 10\nhistoryFreq 10")
    ours.run(f"{argon()}{MD}{fix(ours, config)}run 20\nwrite_restart saved\nrun 10")
    # This job opens neither file, and must pass on how long they were.
    resume(ours, config, "write_restart saved")
    resume(ours, config, "run 0\nwrite_restart saved")
    resume(ours, config, "run 20")
    assert steps(ours) == list(range(0, 41, 5))
    counts = ours.table("out.hist.count")[:, 1].reshape(-1, 120).sum(axis=1)
    assert len(counts) == 4 and (np.diff(counts) >= 9).all()


@pytest.mark.parametrize("by_state_file", [False, True])
def test_the_files_of_fix_colvars_go_on(ours, tmp_path, by_state_file):
    line = fix(ours, WITH_HILLS).replace("gpucoord ", "")
    keep = "shell cp out.colvars.state kept\n"
    ours.run(f"{argon()}{MD}{line}run 20\nwrite_restart saved\n{keep}run 12 pre no")
    (ours.folder / "kept").replace(ours.folder / "out.colvars.state")
    resume(ours, WITH_HILLS, "run 20", "input out" if by_state_file else "")
    assert steps(ours) == list(range(0, 41, 5))
    assert steps(ours, HILLS_FILE) == [10, 20, 30, 40]


def test_a_file_that_cannot_go_on_is_kept(ours):
    first = f"{argon()}{MD}{fix(ours, METADYNAMICS)}run 10\nwrite_restart saved"
    ours.run(first)
    wider = METADYNAMICS.replace("hillWidth", "outputEnergy on\nhillWidth")
    assert "has other columns" in resume(ours, wider, "run 10")
    assert "is no longer the file that belongs" in resume(ours, METADYNAMICS, "run 15")
    assert steps(ours, TRAJECTORY + ".BAK.1") == [0, 5, 10]
    assert steps(ours, TRAJECTORY + ".BAK") == [10, 15, 20]
    assert steps(ours) == [10, 15, 20, 25]


def test_another_prefixs_state_starts_the_files_anew(ours):
    ours.run(f"{argon()}{MD}{fix(ours, METADYNAMICS, 'output first')}run 10\nwrite_restart saved")
    ours.run(f"{argon(seed=2)}{MD}{fix(ours, METADYNAMICS)}run 20")
    resume(ours, METADYNAMICS, "run 5", "input first")
    assert steps(ours) == [10, 15]
    assert steps(ours, TRAJECTORY + ".BAK") == [0, 5, 10, 15, 20]
