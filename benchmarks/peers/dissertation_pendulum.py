"""The recipe of arXiv:2401.03534, chapter 3, for a pendulum.

A network of sines takes the time in seconds. It is trained by torch's L-BFGS, at a fixed rate, on the misfit and
on phi'' + b phi' + g / L sin(phi) at evenly spaced points. The defaults are those of section 3.3.2, with the
damping that its simulation really has: it prints b = 0.001 for each step of 4 ms.

The training points are `t` and `phi`, and the test points `test_t` and `test_phi`. Prints a `History` of the RMSE
in rad, against CPU time, with the `steps` that were taken.
"""

import math
import time
from itertools import pairwise

import numpy as np
import torch
import torch._dynamo  # torch's optimizers import this on first use, which would be timed
from history import History, command_line

GRAVITY = 9.8  # m/s**2


class Network(torch.nn.Module):
    def __init__(self, widths: list[int], damping: float, learns_damping: bool) -> None:
        super().__init__()
        self.layers = torch.nn.ModuleList(torch.nn.Linear(*sizes) for sizes in pairwise([1, *widths, 1]))
        self.damping = torch.nn.Parameter(torch.tensor(damping), learns_damping)

    def forward(self, t: torch.Tensor) -> torch.Tensor:
        values = t[:, None]
        for layer in self.layers[:-1]:
            values = torch.sin(layer(values))
        return self.layers[-1](values)[:, 0]

    def residual(self, t: torch.Tensor, length: float) -> torch.Tensor:
        t = t.detach().requires_grad_()
        phi = self(t)
        (rate,) = torch.autograd.grad(phi.sum(), t, create_graph=True)
        (acceleration,) = torch.autograd.grad(rate.sum(), t, create_graph=True)
        return acceleration + self.damping * rate + GRAVITY / length * torch.sin(phi)


def main() -> None:
    parser = command_line(__doc__, "t, phi, test_t and test_phi")
    options = {"layers": "5-5-5", "steps": 2000, "rate": 0.01, "weight": 0.001, "collocation": 100}
    for name, default in (options | {"length": 0.325, "damping": 0.25}).items():
        parser.add_argument(f"--{name}", type=type(default), default=default, help="default: %(default)s")
    parser.add_argument("--learn-damping", action="store_true")
    given = parser.parse_args()
    points = {name: torch.from_numpy(values).float() for name, values in np.load(given.points).items()}
    torch.set_num_threads(1)
    torch.manual_seed(given.seed)

    history = History(given.seconds, time.process_time)
    network = Network([int(width) for width in given.layers.split("-")], given.damping, given.learn_damping)
    collocation = torch.linspace(0, float(max(points["t"].max(), points["test_t"].max())), given.collocation)
    optimizer = torch.optim.LBFGS([p for p in network.parameters() if p.requires_grad], lr=given.rate)

    @torch.no_grad()
    def error() -> float:
        return (network(points["test_t"]) - points["test_phi"]).square().mean().sqrt().item()

    def closure() -> torch.Tensor:
        optimizer.zero_grad()
        loss = (network(points["t"]) - points["phi"]).square().mean()
        loss = loss + given.weight * network.residual(collocation, given.length).square().mean()
        loss.backward()
        return loss.detach()

    steps, previous = 0, math.inf
    history.sample(error)
    while steps < given.steps and not history.spent:
        steps, loss = steps + 1, optimizer.step(closure).item()
        history.sample(error)
        if loss == previous or not math.isfinite(loss):
            break
        previous = loss
    history.report(torch.__version__, steps=steps, planned=given.steps)


if __name__ == "__main__":
    main()
