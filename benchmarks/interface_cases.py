"""What bench-interfaces times. {n} is the size, inputs are in in/, and results go to out/."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    command: str
    call: str
    sizes: tuple[int, ...]
    unit: str
    libraries: str
    """The imports that the work cannot do without."""
    solver: str = ""
    """The folders, files or FILE:FUNCTIONs whose time is arithmetic. Other benchmarks judge that."""
    refusal: str | None = None
    """How it ends on a machine with no Vivado."""

    @property
    def name(self) -> str:
        return self.command.split()[0]


_MODEL = "numpy sympy lark"
_SOLVING = f"{_MODEL} scipy.linalg scipy.integrate"
_FITTING = f"{_SOLVING} pandas scipy.ndimage scipy.fft jinja2"
_FINN = "jinja2 qonnx.core.onnx_exec finn.custom_op.fpgadataflow"
_CAMERAS = "numpy scipy.ndimage scipy.optimize scipy.interpolate"

_FIT = "fit spring in/log-{n}.csv --out out/run", "fit('spring', 'in/log-{n}.csv', out='out/run')"
_PREDICT = (
    "predict in/fit-2000 in/times-{n}.csv --out out/x.csv",
    "predict('in/fit-2000', 'in/times-{n}.csv', 'out/x.csv')",
)
_INFER = (
    "infer in/built-2000 in/states-{n}.csv --dt 0.05 --out out/x.csv",
    "infer('in/built-2000', 'in/states-{n}.csv', 'out/x.csv', dt=0.05)",
)
_ORDINARY, _LONG = (2_000, 20_000), (100_000, 1_000_000)

CASES = (
    Case("check in/ladder-{n}.nt", "check('in/ladder-{n}.nt')", (4, 40), "states", "sympy lark"),
    *(Case(*_FIT, sizes, "rows", _FITTING, "fitting/") for sizes in (_ORDINARY, _LONG)),
    Case(
        "fit heat-plate in/video-{n}.npz --out out/run",
        "fit('heat-plate', 'in/video-{n}.npz', out='out/run')",
        (2_000, 20_000),
        "frames",
        _FITTING,
        "fitting/",
    ),
    *(Case(*_PREDICT, sizes, "rows", f"{_SOLVING} pandas", "fitting/") for sizes in (_ORDINARY, _LONG)),
    Case(
        "quantize in/fit-{n}",
        "quantize('in/fit-{n}')",
        _ORDINARY,
        "rows",
        f"{_SOLVING} jinja2 brevitas.nn qonnx.core.onnx_exec",
        "quantization/search.py quantization/predictor.py",
    ),
    *(Case(*_INFER, sizes, "rows", "pandas", "runtime/deployment.py") for sizes in (_ORDINARY, _LONG)),
    Case("compile in/built-{n}", "compile('in/built-{n}')", (2_000,), "rows", _FINN),
    Case(
        "compile in/network-{n}.onnx --out out/run",
        "compile('in/network-{n}.onnx', 'out/run')",
        (24, 240),
        "sines",
        _FINN,
    ),
    Case(
        "overlay in/built-{n} --out out/overlay",
        "overlay('in/built-{n}', out='out/overlay')",
        (2_000,),
        "rows",
        "numpy jinja2",
        refusal="Vivado",
    ),
    Case(
        "overlay in/compiled-{n} --out out/overlay",
        "overlay('in/compiled-{n}', out='out/overlay')",
        (24, 240),
        "sines",
        "numpy jinja2",
        refusal="Vivado",
    ),
    Case("selftest --board sim --rate {n}", "selftest('sim', rate={n})", (32,), "Hz", "numpy", "sim/"),
    Case(
        "record out/swing.mcap --board sim --seconds {n}",
        "record('out/swing.mcap', 'sim', seconds={n})",
        (6, 60),
        "s",
        "numpy",
        "sim/",
    ),
    Case(
        "view in/swing-{n}.mcap --port 0",
        "view('in/swing-{n}.mcap').close()",
        (6, 60),
        "s",
        "numpy http.server",
    ),
    Case(
        "convert in/swing-{n}.mcap --out out/files",
        "convert('in/swing-{n}.mcap', 'out/files')",
        (6, 60),
        "s",
        "numpy",
        "sensors/mlx90640.py",
    ),
    Case(
        "plan --block 80x60mm --size {n}x24",
        "plan('80x60mm', size='{n}x24')",
        (32, 320),
        "columns",
        "numpy",
    ),
    Case(
        "calibrate in/rig-{n}.mcap --block 80x60x3mm --out out/c.json",
        "calibrate('in/rig-{n}.mcap', block='80x60x3mm', out='out/c.json')",
        (90, 900),
        "s",
        _CAMERAS,
        "thermal/calibrating.py sensors/mlx90640.py",
    ),
    Case(
        "fuse in/rig-{n}.mcap --calibration in/calibration-90.json --out out/f.nc",
        "fuse('in/rig-{n}.mcap', calibration='in/calibration-90.json', out='out/f.nc')",
        (90, 900),
        "s",
        f"{_CAMERAS} netCDF4 jinja2",
        "thermal/fusing.py sensors/mlx90640.py",
    ),
    Case(
        "track in/built-2000 in/log-{n}.csv --out out/x.csv",
        "track('in/built-2000', 'in/log-{n}.csv', out='out/x.csv')",
        (400, 4_000),
        "rows",
        f"{_MODEL} pandas",
        "controlling/estimation/",
    ),
    Case(
        "control in/motor-3 --initial phi=0 --seconds {n} --out out/x.csv",
        "control('in/motor-3', initial={{'phi': 0}}, seconds={n}, out='out/x.csv')",
        (4, 40),
        "s",
        _SOLVING,
        "controlling/loop.py:drive",
    ),
    Case(
        "sweep spring in/log-2000.csv --seed 1..{n} --out out/sweep",
        "sweep('spring', 'in/log-2000.csv', seed='1..{n}', out='out/sweep')",
        (2, 20),
        "fits",
        f"{_FITTING} distributed",
        "sweeping/cluster.py:_dealt",
    ),
)

TARGETS = ("train-quant", "overlay", "synth", "demo-control", "demo-heat")
"""Of make. The first leaves the run that the next two take."""
