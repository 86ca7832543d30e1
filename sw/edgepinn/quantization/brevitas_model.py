"""The integer network as a Brevitas model, and the same between its SI ports."""

import warnings

import numpy as np
import torch
from brevitas.nn import QuantLinear
from brevitas.quant import IntBias

from edgepinn.arrays import Floats
from edgepinn.quantization.lookup import LOOKUPS
from edgepinn.quantization.quantizers import unit_quantizer, weight_quantizer
from edgepinn.runtime import Deployment, IntegerNetwork

BIAS_BITS = 32

# Brevitas 0.13.0, which FINN pins, sets this off in every layer.
warnings.filterwarnings("ignore", "Named tensors and all their associated APIs")


class QuantNetwork(torch.nn.Module):
    """From inputs between -1 and 1 to the last accumulators, in units of `output_step`."""

    def __init__(self, network: IntegerNetwork) -> None:
        super().__init__()
        self.stages = torch.nn.Sequential(unit_quantizer(network.input_bits))
        self.steps: list[tuple[Floats, Floats]] = []
        """Of each neuron's weights and of its accumulator, by layer."""
        accumulators = zip(network.operand_bits, network.accumulator_bits, strict=True)
        for layer, (operand_bits, accumulator_bits) in zip(network.layers, accumulators, strict=True):
            table = layer.table
            steps: Floats
            if table:
                steps = np.ldexp(
                    float(LOOKUPS[table.function].span), operand_bits - 1 - table.phase_bits - layer.shifts
                )
            else:
                steps = np.full(len(layer.bias), 2.0 ** (1 - layer.weight_bits))
            self.steps.append((steps[:, None], steps * 2.0 ** (1 - operand_bits)))
            with torch.random.fork_rng(devices=[]):  # The unused initial weights must not draw on the user's.
                linear = QuantLinear(
                    *layer.weights.shape[::-1],
                    weight_quant=weight_quantizer(layer.weight_bits, steps),
                    bias_quant=IntBias.let(bit_width=max(BIAS_BITS, accumulator_bits + 1)),
                )
            self.stages.append(linear)
            if table:
                lookup = LOOKUPS[table.function](table.phase_bits, table.bits, return_quant_tensor=True)
                lookup.load(table)
                self.stages.append(lookup)
        self.output_step = float(self.steps[-1][1][0])
        self.load(network)
        self.eval()

    @torch.no_grad()
    def load(self, network: IntegerNetwork) -> None:
        """Take the weights of a network of the same shape, bit widths and shifts."""
        linears = (stage for stage in self.stages if isinstance(stage, QuantLinear))
        for linear, layer, (weight_step, bias_step) in zip(linears, network.layers, self.steps, strict=True):
            linear.weight.copy_(torch.from_numpy(layer.weights * weight_step))
            linear.bias.copy_(torch.from_numpy(layer.bias * bias_step))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.stages(x)


class DeployedModel(torch.nn.Module):
    """SI rows to SI rows and a flag, by the steps that `edgepinn.runtime.deployment` sets out."""

    def __init__(self, deployment: Deployment) -> None:
        super().__init__()
        self.network = QuantNetwork(deployment.network)
        self.states = len(deployment.outputs) if deployment.is_predictor else 0
        edge = deployment.edge
        self.lower, self.upper, self.centre, self.gain, self.scale, self.offset = (
            torch.from_numpy(constant)
            for constant in (edge.lower, edge.upper, edge.centre, edge.gain, edge.scale, edge.offset)
        )
        self.turn, self.slack = torch.from_numpy(edge.turn), torch.from_numpy(edge.slack)
        self.periodic = torch.from_numpy(deployment.periodic) if deployment.periodic.any() else None
        self.scale = self.scale / self.network.output_step
        self.eval()

    def wrap(self, rows: torch.Tensor, columns: int | None = None) -> torch.Tensor:
        if self.periodic is None:
            return rows
        periodic, turn, centre = (constant[:columns] for constant in (self.periodic, self.turn, self.centre))
        return torch.where(periodic, rows - turn * torch.round((rows - centre) / turn), rows)

    def accumulate(self, inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """From wrapped inputs: the saturated ones, and the network's outputs."""
        # Comparisons, since the back ends' Min and Max disagree on a NaN.
        inside = torch.where(inputs >= self.lower, inputs, self.lower)
        inside = torch.where(inside <= self.upper, inside, self.upper)
        return inside, self.network((inside - self.centre) * self.gain)

    def forward(self, inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        inputs = self.wrap(inputs)
        inside, accumulators = self.accumulate(inputs)
        outputs = accumulators * self.scale + self.offset
        if self.states:
            outputs = self.wrap(inside[:, : self.states] + inside[:, -1:] * outputs, self.states)
        return outputs, (~((inside - inputs).abs() <= self.slack)).to(inputs.dtype).amax(dim=1, keepdim=True)
