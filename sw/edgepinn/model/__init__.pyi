from .configuration import configure
from .definition import Model
from .loading import bundled_models, load_model, parse_model
from .summary import CheckSummary, check_file

__all__ = ["CheckSummary", "Model", "bundled_models", "check_file", "configure", "load_model", "parse_model"]
