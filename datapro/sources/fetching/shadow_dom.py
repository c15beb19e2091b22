"""A rendered page's HTML with its shadow trees in it, laid out as the browser shows them."""

import re
from typing import Any

# A closed root is shown like any other, and only an open one can be read.
OPEN_ROOTS = """{
    const attach = Element.prototype.attachShadow;
    Element.prototype.attachShadow = function (options) { return attach.call(this, {...options, mode: "open"}) };
}"""
_CLOSED_TEMPLATE = re.compile(r"""(<template\s[^<>]{0,200}?shadowrootmode=["']?)closed""", re.IGNORECASE)

# A host holds its shadow tree, and a slot the nodes that are assigned to it. Of the host's other children, which are
# not shown, only those that hold data for programs stay. Gives null for a page without shadow trees.
_FLATTENED = """() => {
    const composed = new Set();
    const mark = node => {
        for (; node && !composed.has(node); node = node.parentNode ?? node.host) composed.add(node);
    };
    const search = root => {
        for (const element of root.querySelectorAll("*")) {
            if (element.shadowRoot) { mark(element); search(element.shadowRoot) }
            if (root !== document && element instanceof HTMLSlotElement) mark(element);
        }
    };
    search(document);
    if (!composed.size) return null;

    const inert = document.implementation.createHTMLDocument("");  // in which a copy runs none of the page's code
    const children = element => {
        if (element.shadowRoot) return [
            ...[...element.shadowRoot.childNodes].filter(node => node.localName !== "style"),
            ...[...element.children].filter(child => !child.assignedSlot && child.matches("script, meta, link")),
        ];
        const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
        return assigned.length ? assigned : [...element.childNodes];
    };
    const html = node => {
        if (node instanceof Text) return node.data.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
        if (!composed.has(node)) return node.outerHTML ?? "";
        const empty = inert.importNode(node, false).outerHTML, end = empty.lastIndexOf("</");
        return empty.slice(0, end) + children(node).map(html).join("") + empty.slice(end);
    };
    const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
    return doctype + html(document.documentElement);
}"""


def with_open_roots(source: str) -> str:
    """A document whose declared shadow roots are all open."""
    return _CLOSED_TEMPLATE.sub(r"\1open", source)


async def content_of(page: Any) -> str:
    return str(await page.evaluate(_FLATTENED) or await page.content())
