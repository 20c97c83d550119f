"""Self-contained HTML pages. Each template extends ``pages/base.html``, which holds the one stylesheet."""

from collections.abc import Callable, Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def render(template: str, /, filters: Mapping[str, Callable[..., str]] | None = None, **values: Any) -> str:
    """Fill in a template, named by its path in the package, such as "sweep/report.html". Text is escaped."""
    pages = Environment(loader=PackageLoader("neuromodel", ""), autoescape=True, undefined=StrictUndefined)
    pages.filters.update(filters or {})
    return pages.get_template(template).render(values)
