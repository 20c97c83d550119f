"""Self-contained HTML pages. Each template extends ``pages/base.html``, which holds the one stylesheet."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def render(template: str, /, **values: Any) -> str:
    """Fill in a template, named by its path in the package, such as "sweep/report.html". Text is escaped."""
    pages = Environment(loader=PackageLoader("neuromodel", ""), autoescape=True, undefined=StrictUndefined)
    return pages.get_template(template).render(values)
