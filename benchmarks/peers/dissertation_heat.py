"""The recipe of arXiv:2401.03534, chapter 4, for a heated block.

A 64-32 tanh network of t, x and y is trained by full-batch L-BFGS on the misfit and on
T_t - alpha T_xx - beta T_yy, in K, s and pixels, with alpha and beta trainable. Beyond the chapter, the
network's inputs and output are scaled to order one. Whole videos do not fit in one batch, so it trains on a
random subset of the cleaned samples, or on evenly spaced frames.

`t`, `x` and `y` are in SI; `measured` and `truth` are (frames, rows, columns) in
K. Prints a `History` of the RMSE in K against `truth`, whose CPU seconds include the clean-up, with the `steps`
taken, `frames_kept`, and the final `diffusivities` along x and y in m**2/s.
"""

import math
import time

import numpy as np
import torch
import torch._dynamo  # torch's optimizers import this on first use, which would be timed
from history import History, command_line
from scipy.signal import savgol_filter

# Sections 4.3.3 and 4.3.4.
LEARNING_RATE = 0.01
PHYSICS_WEIGHT = 0.5
COLLOCATION = 32_000
FIRST_DIFFUSIVITY = 10.0  # pixel**2/s
SAMPLES = 36_736  # a row of table 4.3, where more did no better
STEPS = 5000
ITERATIONS = STEPS * 20  # torch's default for a step
SMOOTHING_ORDER = 3
SMOOTHING_SPAN = 400 * 898 / 18_798  # s, its window of 400 frames

# The chapter gives no threshold. This is above the heating between frames 24 s apart, and below any spike.
SPIKE = 70.0  # K
ITERATIONS_PER_STEP = 10
TEST_SAMPLES = 50_000
TEST_SEED = 2401


class Network(torch.nn.Module):
    """From (s, pixel, pixel) to K."""

    def __init__(self, extent: torch.Tensor, temperatures: torch.Tensor) -> None:
        super().__init__()
        self.half = extent / 2
        self.mean, self.spread = temperatures.mean(), temperatures.std()
        linear, tanh = torch.nn.Linear, torch.nn.Tanh
        self.layers = torch.nn.Sequential(linear(3, 64), tanh(), linear(64, 32), tanh(), linear(32, 1))
        self.diffusivities = torch.nn.Parameter(torch.full((2,), FIRST_DIFFUSIVITY))

    def forward(self, points: torch.Tensor) -> torch.Tensor:
        return self.mean + self.spread * self.layers(points / self.half - 1)[:, 0]

    def residual(self, points: torch.Tensor) -> torch.Tensor:
        points = points.detach().requires_grad_()

        def gradient(values: torch.Tensor) -> torch.Tensor:
            return torch.autograd.grad(values.sum(), points, create_graph=True)[0]

        slopes = gradient(self(points))
        alpha, beta = self.diffusivities
        return slopes[:, 0] - alpha * gradient(slopes[:, 1])[:, 1] - beta * gradient(slopes[:, 2])[:, 2]


def spike_free(frames: np.ndarray) -> np.ndarray:
    """Algorithm 1: the frames in which no pixel jumps from its last valid reading."""
    valid = np.median(frames[:3], axis=0)  # as printed, it fails when the first frame has a spike
    keep = np.empty(len(frames), bool)
    for index, frame in enumerate(frames):
        steady = np.abs(frame - valid) <= SPIKE
        np.copyto(valid, frame, where=steady)
        keep[index] = steady.all()
    return keep


def cleaned(times: np.ndarray, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    window = int(SMOOTHING_SPAN / np.median(np.diff(times))) | 1
    keep = spike_free(frames)
    if not keep.any():
        raise SystemExit("Every frame has a spike, so the recipe has nothing to train on.")
    times, frames = times[keep], frames[keep]
    if SMOOTHING_ORDER + 1 < window <= len(frames):
        frames = savgol_filter(frames, window, SMOOTHING_ORDER, axis=0)
    return times, frames


def subset(times: np.ndarray, frames: np.ndarray, count: int, seed: int) -> tuple[torch.Tensor, torch.Tensor]:
    chosen = np.random.default_rng(seed).choice(frames.size, min(count, frames.size), replace=False)
    frame, row, column = np.unravel_index(chosen, frames.shape)
    points = np.column_stack([times[frame], column, row])
    return torch.from_numpy(points).double(), torch.from_numpy(frames[frame, row, column]).double()


def train(
    network: Network,
    data: tuple[torch.Tensor, torch.Tensor],
    collocation: torch.Tensor | None,
    test: tuple[torch.Tensor, torch.Tensor],
    history: History,
    line_search: bool,
) -> int:
    """Returns how many of the chapter's steps were taken."""
    optimizer = torch.optim.LBFGS(
        network.parameters(),
        lr=1.0 if line_search else LEARNING_RATE,
        max_iter=ITERATIONS_PER_STEP,
        max_eval=3 * ITERATIONS_PER_STEP,
        line_search_fn="strong_wolfe" if line_search else None,
    )

    def misfit(points: torch.Tensor, temperatures: torch.Tensor) -> torch.Tensor:
        return (network(points) - temperatures).square().mean()

    @torch.no_grad()
    def error() -> float:
        return misfit(*test).sqrt().item()

    def closure() -> torch.Tensor:
        history.sample_if_due(error)
        optimizer.zero_grad()
        loss = misfit(*data)
        if collocation is not None:
            loss = loss + PHYSICS_WEIGHT * network.residual(collocation).square().mean()
        loss.backward()
        return loss.detach()

    iterations, previous = 0, math.inf
    while iterations < ITERATIONS:
        iterations, loss = iterations + ITERATIONS_PER_STEP, optimizer.step(closure).item()
        if history.spent or loss == previous or not math.isfinite(loss):
            break
        previous = loss
    history.sample(error)
    return STEPS * iterations // ITERATIONS


def main() -> None:
    parser = command_line(__doc__, "t, x, y, measured and truth")
    parser.add_argument("--no-physics", action="store_true", help="train the plain network")
    parser.add_argument("--samples", type=int, default=SAMPLES, help="default: %(default)s")
    parser.add_argument("--frames", type=int, help="train on so many whole frames instead")
    parser.add_argument("--collocation", type=int, default=COLLOCATION, help="default: %(default)s")
    parser.add_argument(
        "--line-search", action="store_true", help="strong Wolfe steps, for the chapter's fixed rate of 0.01"
    )
    arguments = parser.parse_args()
    video = dict(np.load(arguments.points))
    times = video["t"] - video["t"][0]
    test = subset(times, video["truth"], TEST_SAMPLES, TEST_SEED)
    torch.set_num_threads(1)
    torch.set_default_dtype(torch.float64)
    torch.manual_seed(arguments.seed)

    history = History(arguments.seconds, time.process_time)
    kept, frames = cleaned(times, video["measured"])
    even = np.linspace(0, len(kept) - 1, arguments.frames or len(kept)).round().astype(int)
    data = subset(
        kept[even], frames[even], frames.size if arguments.frames else arguments.samples, arguments.seed
    )
    extent = torch.tensor([float(times[-1]), len(video["x"]) - 1, len(video["y"]) - 1])
    network = Network(extent, data[1])
    collocation = None if arguments.no_physics else extent * torch.rand(arguments.collocation, 3)
    steps = train(network, data, collocation, test, history, arguments.line_search)

    pitches = np.array([video[axis][1] - video[axis][0] for axis in "xy"])
    diffusivities = network.diffusivities.detach().numpy() * pitches**2
    found = collocation is not None and np.isfinite(diffusivities).all()
    history.report(
        torch.__version__,
        steps=steps,
        planned=STEPS,
        frames_kept=len(kept),
        diffusivities=diffusivities.tolist() if found else None,
    )


if __name__ == "__main__":
    main()
