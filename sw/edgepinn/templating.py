"""Jinja, as set up for generated source files."""

import jinja2


def render(package: str, template: str, **values: object) -> str:
    """`template` is a file in the package's templates/. A name that it uses and is not given is an error."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return templates.get_template(template).render(values)
