"""Which scattered samples are spikes. What a sample's neighbours miss as well is the model's fault."""

import numpy as np
import scipy.spatial

from edgepinn.arrays import NORMAL_80, Floats, Mask
from edgepinn.data.measurements import Cloud
from edgepinn.fitting.channel import FEWEST_FOR_OUTLIERS, SPIKE_SIGMAS

NEIGHBOURS = 8
LEAST_NOISE = 1e-5
"""As a share of the signal."""


class Screen:
    def __init__(self, cloud: Cloud, lengths: Floats) -> None:
        places, values = cloud.coordinates / lengths, cloud.values
        self._near = scipy.spatial.KDTree(places).query(places, k=2 * NEIGHBOURS + 1)[1][:, 1:]
        usual = values[self._passes(values - np.median(values), 0.0)]
        self.usual = usual if np.ptp(usual) else values
        """The values that no model is needed to believe, so that a spike cannot set the field's scale."""

    def kept(self, residuals: Floats) -> Mask:
        return self._passes(residuals, LEAST_NOISE * self.usual.std())

    def _passes(self, residuals: Floats, least_noise: float) -> Mask:
        kept = np.ones(len(residuals), dtype=bool)
        if len(kept) < FEWEST_FOR_OUTLIERS:
            return kept
        # Spikes that lie together vouch for each other, so the second pass asks only those that passed the first.
        for _ in range(2):
            nearest = np.argsort(~kept[self._near], axis=1, kind="stable")[:, :NEIGHBOURS]
            around = residuals[np.take_along_axis(self._near, nearest, axis=1)]
            middle = np.median(around, axis=1)
            own, scatter = np.abs(residuals - middle), np.median(np.abs(around - middle[:, None]), axis=1)
            limit = SPIKE_SIGMAS * max(np.quantile(own[kept], 0.8) / NORMAL_80, least_noise)
            kept = (own <= limit + 3 * scatter) | (np.abs(residuals) <= limit)
        return kept
