"""The local pair entropy is that of LAMMPS's own compute."""

import pytest
from running import argon, assert_same

WRITE = """displace_atoms all random 0.6 0.6 0.6 7 units box
compute s all {compute}
dump d all custom 1 forces.txt id {column}
dump_modify d sort id format float %.15g
run 0
"""


@pytest.mark.parametrize(("sigma", "radius", "ranks"), [(0.25, 7.0, 1), (0.4, 5.7, 3)])
def test_it_equals_compute_entropy_atom(ours, peer, sigma, radius, ranks):
    style = f"gpucoord/entropy radius {radius} sigma {sigma} local yes"
    ours.run(argon() + WRITE.format(compute=style, column="c_s[4]"), ranks=ranks)
    peer.run(argon() + WRITE.format(compute=f"entropy/atom {sigma} {radius}", column="c_s"))
    assert_same(ours, peer, "forces.txt", tolerance=1e-12)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("entropy sigma 0.2", "keyword 'radius' is required"),
        ("entropy radius 5 sigma 1e-9", "a histogram must have from 2 to 4096 points"),
        ("entropy radius 5 sigma 0.2 points 4", "more than three sigmas apart"),
        ("entropy radius 5 sigma 0.2 reduce sum", "there is one value for all sites"),
        ("entropy radius 5 sigma 0.2 updown yes", "'updown' needs 'axis'"),
        ("entropy radius 9 sigma 0.2", "but the box repeats after"),
        ("structure debye 2", "keyword 'cutoff' is required"),
        ("structure vector 0 0 0", "must not be 0 0 0"),
        ("smac r0 4 morethan 2 6 12", "keyword 'kernel' is required"),
    ],
)
def test_a_wrong_definition_is_named(ours, words, message):
    assert message in ours.error(argon() + f"compute s all gpucoord/{words}\nrun 0")
