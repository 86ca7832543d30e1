"""When the equation is incomplete: learned laws and neural ODEs, Gaussian processes, and sweeps."""

from benchmarks import gp, learned, pendulums, sweeps
from benchmarks.results import Results


def main() -> None:
    pendulums.require_data()
    results = Results("methods")
    results.write(**learned.sections(results), **gp.sections(results), **sweeps.sections(results))


if __name__ == "__main__":
    main()
