"""For the site: formulas as MathML, which browsers draw with no script and no network."""

import html
import re

from latex2mathml.converter import convert

_FORMULA = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.DOTALL)


def on_page_content(page_html: str, **_: object) -> str:
    def mathml(found: re.Match[str]) -> str:
        tag, latex = found.groups()
        return convert(html.unescape(latex), display="block" if tag == "div" else "inline")

    return _FORMULA.sub(mathml, page_html)
