"""What a Gaussian process adds to a fit's findings."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from edgepinn.fitting.findings import Findings


@dataclass(frozen=True, kw_only=True)
class ProcessFindings(Findings):
    disturbances: dict[str, float]
    """The root of each equation's spectral density, in SI; zero where the equation holds strictly."""

    @classmethod
    def of(
        cls, findings: Findings, noise: Mapping[str, float], disturbances: dict[str, float]
    ) -> "ProcessFindings":
        """With each sensor's noise as the likelihood found it."""
        sensors = {name: replace(sensor, noise=noise[name]) for name, sensor in findings.sensors.items()}
        return cls(**vars(replace(findings, sensors=sensors)), disturbances=disturbances)
