"""A neural ODE of a swing in torchdiffeq, trained on random short stretches of the log.

Like ours it is told that the equation is of second order. Time and the state are scaled to about one, the
integrator takes fixed steps, and the stretches lengthen as the learning rate falls. Needs build/peers/torchdiffeq
on the path. Prints a `History` of the RMSE in rad, over forecasts from the given states.
"""

import numpy as np
import torch
import torchdiffeq
from history import History, command_line

WIDTH = 64
BATCH = 128
LEARNING_RATE = 1e-2
STEP = 0.4  # rad of the swing's phase, for the fourth-order Runge-Kutta rule
TESTED_EVERY = 50
STAGES = ((4, 2500), (8, 1500), (24, 1000))
"""The steps of the integrator in one stretch, and those of Adam."""


class Swing(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        linear, tanh = torch.nn.Linear, torch.nn.Tanh
        self.network = torch.nn.Sequential(
            linear(2, WIDTH), tanh(), linear(WIDTH, WIDTH), tanh(), linear(WIDTH, 1)
        )
        self.skip = linear(2, 1)

    def forward(self, _: torch.Tensor, state: torch.Tensor) -> torch.Tensor:
        return torch.cat([state[..., 1:], self.skip(state) + self.network(state)], dim=-1)


def main() -> None:
    arrays = "the even `step`, `states` (NaN where held out), `starts`, and `truth` from each start on"
    arguments = command_line(__doc__, arrays).parse_args()
    points = dict(np.load(arguments.points))
    torch.set_num_threads(1)
    torch.manual_seed(arguments.seed)
    history = History(arguments.seconds)

    level, sizes = np.array([np.nanmean(points["states"][:, 0]), 0]), np.nanstd(points["states"], axis=0)
    states, starts = (torch.tensor((points[name] - level) / sizes).float() for name in ("states", "starts"))
    sample = float(points["step"] * sizes[1] / sizes[0])
    stride, swing = max(round(STEP / sample), 1), Swing()
    optimiser = torch.optim.Adam(swing.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, sum(steps for _, steps in STAGES), pct_start=0.05
    )

    @torch.no_grad()
    def error() -> float:
        path = torchdiffeq.odeint(swing, starts, sample * torch.arange(len(points["truth"])), method="rk4")
        return np.sqrt(np.mean((path[..., 0].numpy() * sizes[0] + level[0] - points["truth"]) ** 2))

    for length, steps in STAGES:
        offsets = stride * torch.arange(length + 1)
        stretches = states[offsets[:, None] + torch.arange(len(states) - offsets[-1])]
        stretches = stretches[:, stretches.isfinite().all(dim=(0, 2))]
        for step in range(steps):
            if history.spent:
                break
            batch = stretches[:, torch.randint(stretches.shape[1], (BATCH,))]
            path = torchdiffeq.odeint(swing, batch[0], sample * offsets, method="rk4")
            optimiser.zero_grad()
            torch.nn.functional.mse_loss(path, batch).backward()
            torch.nn.utils.clip_grad_norm_(swing.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            if step % TESTED_EVERY == 0:
                history.sample(error)
    history.sample(error)
    history.report(torchdiffeq.__version__)


if __name__ == "__main__":
    main()
