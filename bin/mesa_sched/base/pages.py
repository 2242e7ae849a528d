# SPDX-License-Identifier: MIT
"""Fills in the templates of HTML pages."""
from pathlib import Path


def render(template: Path, **names: object) -> str:
    """Every value is escaped. The templates that it imports see the names too."""
    import jinja2

    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(template.parent), autoescape=True,
                                     undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.globals.update(names)
    return environment.get_template(template.name).render()
