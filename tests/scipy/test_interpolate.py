"""The interpolators against SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import interpolate as reference

import cupric as cp
from cupric.scipy import interpolate


def draws(*shape):
    return np.random.default_rng(shape).random(shape)


def sites(n):
    steps = (0.5 + draws(n)).cumsum()
    return (steps - steps[0]) / np.ptp(steps)


X, Y = sites(9), draws(9, 2)
AT = np.array([-0.1, 0, 0.13, X[4], 0.77, 1, 1.2, np.nan])


def agree(compute, tolerance=1e-9):
    """Compares the arrays that `compute` lists when given either module."""
    for i, (ours, theirs) in enumerate(zip(compute(interpolate), compute(reference), strict=True)):
        assert_allclose(
            cp.asnumpy(ours), theirs, tolerance, tolerance, err_msg=f"#{i}", strict=True
        )


def calculus(f):
    values = [f(AT), f(AT, 2), f(0.3), f(AT, extrapolate=False), f(AT, extrapolate="periodic")]
    integrals = [f.integrate(0.1, 0.8), f.integrate(2.3, -0.4, "periodic")]
    return [*values, f.derivative()(AT), f.antiderivative(2)(AT), *integrals]


CURVES = {
    "PPoly": lambda m: m.PPoly(draws(4, 8, 2), X),
    "BPoly": lambda m: m.BPoly(draws(4, 8, 2), X),
    "from_power_basis": lambda m: m.BPoly.from_power_basis(m.PPoly(draws(4, 8, 2), X)),
    "from_bernstein": lambda m: m.PPoly.from_bernstein_basis(m.BPoly(draws(4, 8, 2), X)),
    "from_spline": lambda m: m.PPoly.from_spline(m.make_interp_spline(X, Y[:, 0])),
    "BSpline": lambda m: m.BSpline(sites(13) * 2 - 0.5, Y, 3),
    "hermite": lambda m: m.CubicHermiteSpline(X, Y, Y[::-1]),
    "pchip": lambda m: m.PchipInterpolator(X, Y.T, axis=1),
    "akima": lambda m: m.Akima1DInterpolator(X, Y),
    "makima": lambda m: m.Akima1DInterpolator(X, Y, method="makima"),
    "complex": lambda m: m.CubicSpline(X, Y[:, 0] + 1j * Y[:, 1]),
    "qr": lambda m: m.make_lsq_spline(X, Y, [0, 0, 0, 0, 0.5, 1, 1, 1, 1], w=1 + X),
    "norm-eq": lambda m: m.make_lsq_spline(X, Y, [0, 0, 0, 0, 0.5, 1, 1, 1, 1], method="norm-eq"),
}


@pytest.mark.parametrize("name", CURVES)
def test_curves(name):
    agree(lambda m: calculus(CURVES[name](m)))


@pytest.mark.parametrize("name", ["PPoly", "BPoly"])
def test_descending_breakpoints_and_extension(name):
    def compute(m):
        f = getattr(m, name)(draws(4, 8, 2), X[::-1])
        f.extend(draws(2, 1, 2), np.array([-0.5]))
        return [f(AT), f.c]

    agree(compute)


@pytest.mark.parametrize("n", [2, 3, 9, 301])
@pytest.mark.parametrize(
    "ends", ["not-a-knot", "natural", "periodic", ("not-a-knot", (1, 2.0)), ((2, 1.0), "clamped")]
)
def test_cubic_spline(n, ends):
    y = np.append(draws(n - 1), draws(n - 1)[0])
    agree(lambda m: [m.CubicSpline(sites(n), y, bc_type=ends)(AT[1:6], nu) for nu in (0, 1)])


@pytest.mark.parametrize(
    ("k", "ends"),
    [(0, None), (1, None), (2, None), (5, None), (2, "periodic"), (5, ([(2, 0), (1, 1)],) * 2)],
)
def test_interpolating_splines(k, ends):
    y = np.append(draws(300), draws(300)[0])
    agree(lambda m: m.make_interp_spline(sites(301), y, k, bc_type=ends).tck[:2])


@pytest.mark.parametrize("k", [0, 3, 7, 8])
def test_real_splines_with_a_double_knot(k):
    t = np.sort(np.append(sites(24), sites(24)[12]))
    at = np.append(t, [-0.1, 0.37, np.nan]).reshape(4, 7).T
    agree(lambda m: [m.BSpline(t, draws(24 - k), k)(at, nu) for nu in (0, 1, k + 1)], 1e-7)


@pytest.mark.parametrize("ends", ["not-a-knot", ("clamped", (2, [1.0, 3.0]))])
def test_splines_on_very_uneven_points(ends):
    x = (10 ** (4 * draws(1000))).cumsum()
    agree(lambda m: [m.CubicSpline(x, draws(1000, 2), bc_type=ends)(x, 1)])
    agree(lambda m: [m.make_interp_spline(x, draws(1000, 2))(x, 1)], 1e-7)


def test_roots():
    def compute(m):
        for f in m.CubicSpline(X, Y[:, 0]), m.PPoly(draws(2, 8), X), m.PPoly(draws(5, 8), X):
            yield from (cp.sort(f.solve(0.5, jumps, jumps)).get() for jumps in (True, False))
        yield m.PPoly([[1, 0, 1], [-1, 0, 0]], [0, 1, 2, 3]).roots()
        yield m.PPoly([[1], [-2], [1]], [0, 3]).roots()

    agree(compute)


def test_knot_insertion_and_design_matrix():
    def compute(m):
        f = m.make_interp_spline(X, Y)
        yield from f.insert_knot(0.4, 2).tck[:2]
        yield m.BSpline.design_matrix(X, f.t, 3).toarray()

    agree(compute)


@pytest.mark.parametrize("shape", [(2,), (7, 2), (3, 9, 20), (3, 4, 3, 5)])
@pytest.mark.parametrize("even", [True, False])
def test_linear_grids_of_scalars(shape, even):
    grid = [np.linspace(0, 1, n) if even else sites(n) for n in shape]
    at = draws(300, len(shape)) * 1.2 - 0.1
    at[0], at[1], at[2] = 0, 1, np.nan
    agree(lambda m: [m.interpn(grid, draws(*shape), at, "linear", False, v) for v in (None, 7)])


def test_spline_tuples():
    tck = (sites(13), draws(13), 3)
    agree(lambda m: [*m.splder(tck)[:2], *m.splantider(tck)[:2], m.BSpline.basis_element(X[:5])(X)])


@pytest.mark.parametrize("kind", ["linear", "nearest", "nearest-up", "previous", "next", "zero", 3])
@pytest.mark.parametrize("fill", ["extrapolate", (1, 2)])
def test_interp1d(kind, fill):
    agree(lambda m: [m.interp1d(X[::-1], Y.T, kind, bounds_error=False, fill_value=fill)(AT[:-1])])


@pytest.mark.parametrize("method", ["linear", "nearest", "slinear", "cubic", "pchip"])
@pytest.mark.parametrize("fill", [None, 7.0])
def test_grids(method, fill):
    grid, at = (np.linspace(1, 0, 6), X**2), draws(5, 8, 2) * 1.2 - 0.1
    at[0, :3] = [[0, 0], [1, 1], [0.4, 0.5 if method == "pchip" else np.nan]]
    tolerance = 1e-3 if method == "cubic" else 1e-9  # SciPy's solver is iterative.
    agree(lambda m: [m.interpn(grid, draws(6, 9, 2), at, method, False, fill)], tolerance)


def test_grids_with_short_axes_and_tuples_of_coordinates():
    grid, at = ([0.5], [0, 1], [0, 0.5, 1]), (0.5, X[:, None], X)
    agree(lambda m: [m.RegularGridInterpolator(grid, draws(1, 2, 3))(at)])


def test_the_shape_for_one_point():
    grid, values, at = (X, X), draws(9, 9), (0.2, 0.3)
    agree(lambda m: [m.interpn(grid, values, at), m.RegularGridInterpolator(grid, values)(at)])


def test_tensor_products():
    def compute(m):
        spline = m.NdBSpline((sites(8), sites(9)), draws(5, 7, 2), (2, 1))
        pieces, at = m.NdPPoly(draws(3, 2, 4, 8), (sites(5), X)), draws(6, 2)
        values = [f(at, nu=nu) for f in (spline, pieces) for nu in (None, (1, 1))]
        derived = [spline.derivative((1, 0))(at), pieces.antiderivative((1, 2))(at)]
        return [*values, *derived, pieces.integrate([(0.1, 0.7), (0.2, 0.9)])]

    agree(compute)


@pytest.mark.parametrize("kernel", interpolate._rbf._KERNELS)
def test_radial_basis_functions(kernel):
    def compute(m):
        for neighbors in None, 12:
            yield m.RBFInterpolator(draws(20, 2), draws(20), neighbors, 0.01, kernel, 3)(Y)

    agree(compute, 1e-7)


def test_polynomials():
    def compute(m):
        grown = m.BarycentricInterpolator(X[:5], Y[:5])
        grown.add_xi(X[5:], Y[5:])
        yield grown(AT)
        yield m.barycentric_interpolate(X, Y.T, AT, axis=1, der=[0, 2])
        yield m.krogh_interpolate(X, Y.T, AT, der=1, axis=1)
        yield m.KroghInterpolator([0, 0, 0, 1, 1], Y[:5]).derivatives(AT[:-1])

    agree(compute, 1e-7)


def test_smoothing_splines():
    def compute(m):
        x, y = sites(30), draws(30)
        for f in (
            m.UnivariateSpline(x, y, s=1, ext="const"),
            m.InterpolatedUnivariateSpline(x, y, ext=1),
            m.LSQUnivariateSpline(x, y, [0.3, 0.6]),
        ):
            yield from (f(AT), f.derivative()(AT), f.integral(-1, 0.5), f.derivatives(0.3))
            yield from (f.get_knots(), f.get_coeffs(), f.get_residual())

    agree(compute)


@pytest.mark.parametrize("name", ["NearestND", "LinearND", "CloughTocher2D"])
@pytest.mark.parametrize("points", [draws(400, 2), np.mgrid[:20, :20].reshape(2, -1).T / 19])
def test_scattered(name, points):
    at = draws(10, 10, 2) * 1.2 - 0.1
    # The two iterations for gradients agree only as far as they have converged.
    options = {"tol": 1e-12} if name == "CloughTocher2D" else {}
    agree(lambda m: [getattr(m, name + "Interpolator")(points, draws(400, 3), **options)(at)])


def test_linear_interpolation_among_flat_simplices():
    points, at = np.mgrid[:4, :4, :4].reshape(3, -1).T * [1, 2, 3], draws(50, 3) * 4
    agree(lambda m: [m.LinearNDInterpolator(points, draws(64), rescale=False)(*at.T)])


@pytest.mark.parametrize(
    "call",
    [
        lambda m: m.CubicSpline(X[::-1], Y),
        lambda m: m.CubicSpline(X, Y, bc_type="periodic"),
        lambda m: m.PchipInterpolator(X, Y * np.nan),
        lambda m: m.PPoly(draws(4, 3), X),
        lambda m: m.BSpline(X[::-1], Y, 3),
        lambda m: m.make_interp_spline(X[:3], Y[:3]),
        lambda m: m.interp1d(X, X)(2),
        lambda m: m.interpn((X,), X, [2.0]),
        lambda m: m.interpn((X,), X[1:], [0.5]),
        lambda m: m.RBFInterpolator(Y, X, kernel="gaussian"),
    ],
)
def test_bad_input(call):
    for module in reference, interpolate:
        with pytest.raises(ValueError):
            call(module)


def test_bernstein_polynomials_from_derivatives():
    ragged = [[1, 2], [3], [1, 2j, 3], [], [4, 5]]
    cases = [(X, draws(9, 3, 2), None), (X, draws(9, 3), 2), (X[:5], ragged, None)]
    agree(lambda m: [m.BPoly.from_derivatives(*case).c for case in cases])
    with pytest.raises(ValueError, match="too few derivatives"):
        interpolate.BPoly.from_derivatives(X, Y, 4)


@pytest.mark.parametrize("ends", ["not-a-knot", "natural", "periodic"])
def test_bsplines_from_the_power_basis(ends):
    y = np.append(Y[:-1, 0], Y[0, 0])
    agree(lambda m: m.BSpline.from_power_basis(m.CubicSpline(X, y, bc_type=ends), ends).tck)


@pytest.mark.parametrize("knot", [0, 0.05, 0.5, 0.75, 0.95, 1])
def test_a_periodic_spline_takes_a_knot(knot):
    x, y = sites(14), np.append(draws(13), draws(13)[0])
    spline = interpolate.make_interp_spline(x, y, bc_type="periodic")
    assert_allclose(spline.insert_knot(knot, 2)(AT), spline(AT))
    agree(lambda m: [m.make_interp_spline(x, y, bc_type="periodic").insert_knot(knot).t])


def test_design_matrix_of_a_tensor_product():
    knots = np.array([0, 0, 0, 0.3, 0.6, 1, 1, 1]), np.array([0, 0, 0.5, 1, 1.0])
    points = np.append(Y, [[1, 1.2]], axis=0)
    agree(lambda m: [m.NdBSpline.design_matrix(points, knots, (2, 1)).toarray()])
    with pytest.raises(ValueError, match="within the knots"):
        interpolate.NdBSpline.design_matrix(points, knots, (2, 1), extrapolate=False)


def test_fitpack_functions():
    def compute(m):
        tck, (curve, u) = m.splrep(X, Y[:, 0] - 0.5, s=0.01), m.splprep(Y.T, s=0)
        values = [m.splev(AT[:-1], tck, ext=ext) for ext in (0, 1, 3)] + m.splev(u, curve, 1)
        others = [m.sproot(tck), *m.spalde([0.2, 0.4], tck), m.splint(-1, 0.7, tck)]
        return values + others + [m.insert(0.3, tck)[0], m.make_splrep(X, Y[:, 0], s=0.1)(AT)]

    agree(compute)


def test_splint_gives_the_integral_of_each_basis_spline():
    t, c, k = reference.splrep(X, Y[:, 0])
    _, parts = interpolate.splint(0.2, 0.7, (t, c, k), full_output=True)
    assert_allclose(parts, reference.BSpline(t, np.eye(len(t)), k).integrate(0.2, 0.7), atol=1e-15)


def test_roots_of_several_curves():
    agree(lambda m: list(m.CubicSpline(X, Y).solve(0.5)))


def test_a_grid_takes_a_solver():
    grid, values, given = (X[:5], X), draws(5, 9), []

    def solver(matrix, right, scale):
        given.append(matrix.shape)
        return scale * cp.linalg.solve(matrix.toarray(), right)

    options = {"solver": solver, "solver_args": {"scale": 2}}
    ours = interpolate.RegularGridInterpolator(grid, values, "cubic", **options)
    expected = reference.RegularGridInterpolator(grid, values, "cubic_legacy")(Y / 3)
    assert_allclose(ours(Y / 3), 2 * expected)
    assert_allclose(
        interpolate.RegularGridInterpolator(grid, values)(Y / 3, "cubic_legacy"), expected
    )
    assert given == [(45, 45)]


@pytest.mark.parametrize("method", ["qr", "norm-eq"])
def test_knots_without_data_between_them_are_refused(method):
    knots = np.array([0, 0, 0.01, 0.02, 0.03, 1, 1])
    with pytest.raises(np.linalg.LinAlgError, match="ingular"):
        interpolate.make_lsq_spline(X, Y, knots, 1, method=method)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_end_conditions_at_any_scale(scale):
    spline = interpolate.make_interp_spline(X * scale, Y, bc_type="natural")
    assert_allclose(spline(AT * scale), reference.make_interp_spline(X, Y, bc_type="natural")(AT))


@pytest.mark.parametrize(
    "x", [[-np.inf, 1, 2, 3], [0, 1, 2, np.inf], [0, np.nan, 2, 3], [0, 2, 1, 3], [0, 1, 1, 0]]
)
def test_sites_and_knots_are_finite_and_in_order(x):
    with pytest.raises(ValueError):
        interpolate.PchipInterpolator(x, np.ones(4))
    with pytest.raises(ValueError):
        interpolate.BSpline(x, np.ones(2), 1)


def test_roots_of_a_high_degree():
    roots = np.array([0.1, 0.25, 0.5, 0.6, 0.8, 0.95])
    assert_allclose(interpolate.PPoly(np.poly(roots)[:, None], [0, 1]).roots().get(), roots)
