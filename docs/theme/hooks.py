"""Turns LaTeX into MathML and Mermaid into SVG as the site is built, so that its pages fetch nothing."""

import re
from base64 import b64encode
from html import unescape

import mermaidx
from latex2mathml.converter import convert

MATHS = re.compile(r'<(span|div) class="arithmatex">(.*?)</\1>', re.DOTALL)
DIAGRAM = re.compile(r'<pre class="diagram"><code>(.*?)</code></pre>', re.DOTALL)


def _maths(match: re.Match[str]) -> str:
    return convert(unescape(match[2]), display="block" if match[1] == "div" else "inline")


def _diagram(match: re.Match[str]) -> str:
    drawn = b64encode(mermaidx.render(unescape(match[1])).svg().encode()).decode()
    return f'<p><img class="diagram" alt="Diagram" src="data:image/svg+xml;base64,{drawn}"></p>'


def on_page_content(html: str, **_: object) -> str:
    return DIAGRAM.sub(_diagram, MATHS.sub(_maths, html))
