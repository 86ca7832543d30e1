import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from edgepinn.fitting.axis import Axis
from edgepinn.fitting.banded import BandedLayout
from edgepinn.fitting.channel import Channel
from edgepinn.fitting.kernel import Kernel
from edgepinn.fitting.network import Network
from edgepinn.fitting.normal import Block, CellTangent
from edgepinn.fitting.problem import Problem, Sites, Term, columns_of
from edgepinn.fitting.samples import Samples
from edgepinn.fitting.unknowns import Unknowns
from edgepinn.model.definition import Unknown

seeded = settings(derandomize=True, max_examples=25, deadline=None)


def uneven_axis(random, windows, points=9):
    return Axis.from_edges([np.cumsum(random.uniform(0.1, 0.6, windows + 1))], points)


@seeded
@given(st.integers(0, 10**6), st.integers(1, 4))
def test_any_weights_join_smoothly_up_to_the_order(seed, order):
    random = np.random.default_rng(seed)
    network = Network([axis := uneven_axis(random, 5)], [[order]])
    weights = random.normal(size=network.size)
    for derivative in range(order):
        edges = Sites(network, [(0, (derivative,))], [np.array([-1.0, 1.0])]).evaluate(weights)[0]
        assert edges[:-1, 1] == pytest.approx(edges[1:, 0], abs=1e-6 / axis.half.min() ** derivative)


def test_jets_in_two_variables_match_the_exact_derivatives():
    random = np.random.default_rng(0)
    network = Network([uneven_axis(random, 3), uneven_axis(random, 4)], [[1, 2]])
    t, x = network.coordinates(network.nodes)
    weights = network.through([np.exp(-t) * np.sin(3 * x)])
    t, x = (random.uniform(*axis.extent(0), 50) for axis in network.axes)
    assert network.evaluate(weights, 0, (0, 0), [t, x]) == pytest.approx(np.exp(-t) * np.sin(3 * x), abs=1e-7)
    assert network.evaluate(weights, 0, (1, 2), [t, x]) == pytest.approx(
        9 * np.exp(-t) * np.sin(3 * x), abs=1e-2
    )


def test_the_jacobian_of_a_nonlinear_system_matches_differences():
    random = np.random.default_rng(0)
    network = Network([uneven_axis(random, 2, 5), uneven_axis(random, 3, 5)], [[1, 2], [1, 1]])
    u, u_x, u_xx, v_t, a, b = sympy.symbols("u u_x u_xx v_t a b", real=True)
    kernel = Kernel(
        [v_t + u * u_x - a * u_xx, sympy.sin(u) * b + v_t * abs(v_t)], [u, u_x, u_xx, v_t, a, b], []
    )
    sites = Sites(network, [(0, (0, 0)), (0, (0, 1)), (0, (0, 2)), (1, (1, 0))], network.nodes)
    unknowns = Unknowns([Unknown("a", "1", 0.0, positive=True), Unknown("b", "1")], 1)
    layout, coding = (
        BandedLayout(*columns_of(network, unknowns.places)),
        unknowns.coding(np.array([0.3, 2.0])),
    )
    problem = Problem(network, layout, [Term(kernel, sites, [], 0.7)], np.array([2.0, 0.5]), coding)
    x, step = random.normal(size=(2, layout.size))
    differences = (problem.residual(x + 1e-6 * step) - problem.residual(x - 1e-6 * step)) / 2e-6
    assert problem.tangent(x).push(step) == pytest.approx(differences, rel=1e-5, abs=1e-4)


@seeded
@given(st.integers(0, 10**6), st.integers(0, 3))
def test_the_banded_solve_equals_the_dense_one(seed, count):
    random = np.random.default_rng(seed)
    network = Network([Axis.from_edges([np.arange(4.0), np.arange(3.0)])], [[2], [1]])
    declared = [Unknown(f"p{i}", "1", per_record=i == 1) for i in range(count)]
    layout = BandedLayout(*columns_of(network, Unknowns(declared, 2).places))
    tangent = CellTangent(layout, [Block(slice(None), random.normal(size=(5, 30, layout.columns.shape[1])))])
    dense = np.column_stack([tangent.push(column) for column in np.eye(layout.size)])
    free = np.r_[np.ones(network.size, dtype=bool), random.random(layout.unknowns) < 0.7]
    residual = random.normal(size=len(dense))
    expected = np.zeros(layout.size)
    normal = dense[:, free].T @ dense[:, free] + 0.1 * np.eye(free.sum())
    expected[free] = np.linalg.solve(normal, residual @ dense[:, free])
    assert tangent.factor(0.1, ~free)(tangent.pull(residual)) == pytest.approx(expected, abs=1e-9)


@seeded
@given(st.integers(0, 10**6), st.integers(1, 400))
def test_a_summary_gives_the_misfit_of_every_sample(seed, count):
    random = np.random.default_rng(seed)
    network = Network([axis := uneven_axis(random, 6)], [[2]])
    times, values = np.sort(random.uniform(*axis.extent(0), count)), random.normal(size=count)
    samples = Samples(Channel("y", None, np.zeros(count, dtype=int), times, values), axis, network.nodes[0])
    kept = random.random(count) < 0.9
    summary = samples.summarise(np.zeros((6, 12)), -values, kept, None)
    misfit = (summary.mix @ np.sin(axis.place(network.nodes[0]))[..., None])[..., 0] - summary.target
    expected = ((np.sin(times) - values)[kept] ** 2).sum()
    assert (misfit**2).sum() + summary.rest.sum() == pytest.approx(expected, rel=1e-5, abs=1e-8)


@pytest.mark.parametrize(
    "text",
    [
        "tan(x)/y**3",
        "sec(x) + cot(y)",
        "atan2(x, y)",
        "asinh(x) * sech(y)",
        "Max(x, y, 1) - Min(x, y)",
        "y**x",
        "x**x * (x + y)**(x * y)",
        "x * y * sin(x * y) / (1 + x**2) + sqrt(x + exp(-y))",
        "Abs(x - y) * x**2 + log(y)",
    ],
)
def test_kernels_agree_with_sympy(text):
    x, y = sympy.symbols("x y", real=True)
    expression, at = sympy.sympify(text, {"x": x, "y": y}), {x: 0.7, y: 1.9}
    kernel = Kernel([expression], [x, y], [])
    assert kernel.values(0.7, 1.9)[0] == pytest.approx(float(expression.subs(at)))
    assert kernel.partials(0.7, 1.9) == pytest.approx([float(expression.diff(s).subs(at)) for s in (x, y)])
