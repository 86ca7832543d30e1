"""Where a dissection's dense algebra runs: in LAPACK, or through torch on a GPU. All of it is float64."""

from typing import Any, Protocol

import numpy as np
from scipy.linalg import blas, lapack

from edgepinn.arrays import Floats
from edgepinn.errors import FitError


class Device(Protocol):
    """Of a symmetric matrix, only the lower triangle is read or right."""

    def put(self, array: Floats) -> Any: ...

    def get(self, array: Any) -> Floats: ...

    def gram(self, jacobian: Any) -> Any:
        """J'J."""

    def zeros(self, rows: int, columns: int) -> Any: ...

    def eliminate(self, corner: Any, side: Any, rest: Any, shift: Any) -> tuple[Any, Any, Any]:
        """For [A B'; B C], where A + diag(shift) = L L': L, X = B L'^-1, and C - X X'. They may be in place."""

    def substitute(self, lower: Any, right: Any, transposed: bool) -> Any: ...


class Lapack:
    def put(self, array: Floats) -> Floats:
        return array

    def get(self, array: Floats) -> Floats:
        return array

    def gram(self, jacobian: Floats) -> Floats:
        return blas.dsyrk(1.0, jacobian.T, lower=1)

    def zeros(self, rows: int, columns: int) -> Floats:
        return np.zeros((rows, columns), order="F")

    def eliminate(
        self, corner: Floats, side: Floats, rest: Floats, shift: Floats
    ) -> tuple[Floats, Floats, Floats]:
        corner[np.diag_indices(len(shift))] += shift
        lower, failed = lapack.dpotrf(corner, lower=1, clean=0, overwrite_a=1)
        if failed or not np.isfinite(lower[-1, -1]):
            raise np.linalg.LinAlgError("the normal matrix is not positive definite")
        if not side.size:
            return lower, side, rest
        coupling = blas.dtrsm(1.0, lower, side, side=1, lower=1, trans_a=1, overwrite_b=1)
        return lower, coupling, blas.dsyrk(-1.0, coupling, 1.0, rest, lower=1, overwrite_c=1)

    def substitute(self, lower: Floats, right: Floats, transposed: bool) -> Floats:
        if right.shape[1] == 1:  # dtrsm would first copy the whole triangle.
            return blas.dtrsv(lower, right[:, 0], lower=1, trans=int(transposed))[:, None]
        return blas.dtrsm(1.0, lower, right, lower=1, trans_a=int(transposed))


class Torch:
    def __init__(self, name: str) -> None:
        import torch

        self.torch = torch
        try:
            self.device = torch.device(name)
            torch.ones(1, dtype=torch.float64, device=self.device).item()
        except (RuntimeError, AssertionError, TypeError, ImportError) as failure:
            cause = str(failure).splitlines()[0]
            raise FitError(
                f"torch cannot use the device {name!r} ({cause}); choose cuda, or leave it out"
            ) from None

    def put(self, array: Floats) -> Any:
        return self.torch.as_tensor(array, device=self.device)

    def get(self, array: Any) -> Floats:
        return array.cpu().numpy()

    def gram(self, jacobian: Any) -> Any:
        return jacobian.T @ jacobian

    def zeros(self, rows: int, columns: int) -> Any:
        return self.torch.zeros((rows, columns), dtype=self.torch.float64, device=self.device)

    def eliminate(self, corner: Any, side: Any, rest: Any, shift: Any) -> tuple[Any, Any, Any]:
        lower, failed = self.torch.linalg.cholesky_ex(corner.tril() + corner.tril(-1).T + shift.diag())
        if failed.item():
            raise np.linalg.LinAlgError("the normal matrix is not positive definite")
        coupling = self.substitute(lower, side.T, transposed=False).T
        return lower, coupling, rest - coupling @ coupling.T

    def substitute(self, lower: Any, right: Any, transposed: bool) -> Any:
        return self.torch.linalg.solve_triangular(lower.T if transposed else lower, right, upper=transposed)


def device_named(name: str | None) -> Device:
    return Lapack() if name is None else Torch(name)
