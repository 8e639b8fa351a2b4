"""Expressions as Lepton reads them, which the engine's own tests can't reach."""

import math

import pytest

DIMER = """
atom_modify map array
region cell block 0 20 0 20 0 20
create_box 1 cell
create_atoms 1 single 1 1 1
create_atoms 1 single 2.4 1 1
mass 1 1
"""
X = 0.7

EXPRESSIONS = {
    "(1-x^6)/(1-x2^5)": lambda x: (1 - x**6) / (1 - x**10),
    "x^-3-x^1.5+x^x+2^x": lambda x: x**-3 - x**1.5 + x**x + 2**x,
    "exp(-x)*cos(pi*x)/sqrt(x)": lambda x: math.exp(-x) * math.cos(math.pi * x) / math.sqrt(x),
    "sec(x)+2*csc(x)+3*cot(x)": lambda x: 1 / math.cos(x) + 2 / math.sin(x) + 3 / math.tan(x),
    "sin(x)+2*tan(x)+3*log(x)": lambda x: math.sin(x) + 2 * math.tan(x) + 3 * math.log(x),
    "asin(x)+2*acos(x)+3*atan(x)": lambda x: math.asin(x) + 2 * math.acos(x) + 3 * math.atan(x),
    "sinh(x)+2*cosh(x)+3*tanh(x)": lambda x: math.sinh(x) + 2 * math.cosh(x) + 3 * math.tanh(x),
    "erf(x)+3*erfc(x)+atan2(x,2)": lambda x: math.erf(x) + 3 * math.erfc(x) + math.atan2(x, 2),
    "square(x)+2*cube(x)+3*recip(x)": lambda x: x**2 + 2 * x**3 + 3 / x,
    "min(x,x2)+2*max(x,x2)+5*abs(x-1)": lambda x: x * x + 2 * x + 5 * (1 - x),
    "select(step(x-1),9,x)+select(ceil(x),x2,7)+floor(x)+delta(x)": lambda x: x + x * x,
}


def test_every_operation_has_its_value_and_slope(ours):
    script = DIMER
    for k, text in enumerate(EXPRESSIONS):
        script += f'compute s{k} all gpucoord switch custom "{text}" r0 2\n'
        script += f'fix p{k} all print 1 "$(c_s{k}) $(C_s{k}[2][1])" file {k}.txt screen no\n'
    ours.run(script + "run 1")
    for k, (text, function) in enumerate(EXPRESSIONS.items()):
        value, slope = ours.table(f"{k}.txt")[-1]
        assert value == pytest.approx(function(X), rel=1e-12), text
        assert slope == pytest.approx((function(X + 1e-6) - function(X - 1e-6)) / 4e-6), text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1/(1+r^6)", "'r' is unknown"),
        ("1/(1+x", "unbalanced parentheses"),
        ("y;y=x", "must not have a ';'"),
        ("x+" * 600 + "x", "at most 1000 characters"),
        ("x+" * 150 + "x", "more than 200 operations"),
        ("sqrt(x-1)", "undefined"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_expression_is_named(ours, text, message):
    compute = f'compute s all gpucoord switch custom "{text}" r0 2\n'
    assert message in ours.error(f"{DIMER}{compute}thermo_style custom c_s\nrun 0")
