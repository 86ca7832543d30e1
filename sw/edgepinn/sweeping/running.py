"""The jobs that a grid needs, less those that its folder already holds."""

from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import asdict
from typing import TYPE_CHECKING

from edgepinn.progress import Progress
from edgepinn.runtime.files import digest
from edgepinn.sweeping import jobs
from edgepinn.sweeping.cluster import Job, local_cluster, outcomes
from edgepinn.sweeping.grid import Setting
from edgepinn.sweeping.jobs import Result
from edgepinn.sweeping.problems import Problem
from edgepinn.sweeping.store import Store

if TYPE_CHECKING:
    from distributed.deploy import Cluster

_RUN = "-run"
"""Ends the key of a fit's files, which are kept apart since they are large."""


class Work:
    """A setting with no quantizing is a fit's job; the settings that share that fit wait for it."""

    def __init__(self, problems: Mapping[str, Problem], settings: Sequence[Setting], store: Store) -> None:
        self.problems, self.store = problems, store
        fits = [Setting(setting.fitting) for setting in settings]
        self.keys = {setting: self._key(setting) for setting in (*fits, *settings)}
        self.results = {key: result for key in self.keys.values() if (result := store.get(key))}
        self.queue = deque[Job]()
        self.waiting: dict[str, list[Setting]] = {self.keys[fit]: [] for fit in fits}
        for setting, fit in zip(settings, fits, strict=True):
            if setting.quantizing and self.keys[setting] not in self.results:
                self.waiting[self.keys[fit]].append(setting)
        for fit in dict.fromkeys(fits):
            key = self.keys[fit]
            if key in self.results and (not self.waiting[key] or store.get(key + _RUN)):
                self.queue += map(self._job, self.waiting.pop(key))
            else:
                self.results.pop(key, None)
                self.queue.append(self._job(fit))
        self.reused = len(self.results)

    def stages(self, setting: Setting) -> list[Result | None]:
        """The fit's result, and then any network's. None is for a job that has not ended."""
        stages = dict.fromkeys([Setting(setting.fitting), setting])
        return [self.results.get(self.keys[stage]) for stage in stages]

    def run(self, cluster: "str | Cluster | None", workers: int, progress: Progress) -> None:
        """Failures are not stored, so the next sweep tries them again."""
        if not self.queue:
            return
        progress("starting the workers")
        workers = min(workers, len(self.keys) - len(self.results))
        with (
            nullcontext(cluster) if cluster else local_cluster(workers) as reached,
            closing(outcomes(reached, self.queue, progress)) as ended,
        ):
            for key, result in ended:
                waiting = self.waiting.pop(key, [])
                if "cause" in result:
                    self.results |= {self.keys[setting]: result for setting in waiting}
                else:
                    if files := result.pop("run", None):
                        self.store.put(key + _RUN, files)
                    self.store.put(key, result)
                    self.queue += map(self._job, waiting)
                self.results[key] = result
                progress(f"{len(self.results):,} of {len(self.keys):,} jobs have ended")

    def _key(self, setting: Setting) -> str:
        return digest([jobs.VERSION, self.problems[setting.fitting.model].digest, asdict(setting)])[:32]

    def _job(self, setting: Setting) -> Job:
        fitting, key = setting.fitting, self.keys[setting]

        def prepare() -> tuple[object, ...]:
            if setting.quantizing:
                files = self.store.get(self.keys[Setting(fitting)] + _RUN)
                return jobs.attempt, jobs.VERSION, jobs.quantized, files, setting.quantizing, fitting.seed
            keep = bool(self.waiting[key])
            return jobs.attempt, jobs.VERSION, jobs.fitted, self.problems[fitting.model], fitting, keep

        return Job(key, prepare)
