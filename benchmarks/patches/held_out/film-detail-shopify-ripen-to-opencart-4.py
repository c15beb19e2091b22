import json
from urllib.parse import urljoin

import requests
from lxml import etree, html

FIELDS = {
    "title": "#product-page h2.heading-shaded",  #: title
    "price": "#product-details > small",  #: price
    "brand": "#product-info a[href*=vendors]",  #: brand
    "category": "#product-info a[href*=types]",  #: category
    "description": "div.product-description",  #: description
}


def product_urls():
    root = etree.fromstring(requests.get("http://shop.example/sitemap.xml").content)
    return [loc.text for loc in root.iter("{*}loc")]


def parse(url):
    doc = html.document_fromstring(requests.get(url).text)
    product = {"url": url}
    for name, selector in FIELDS.items():
        nodes = doc.cssselect(selector)
        product[name] = nodes[0].text_content().strip() if nodes else None
    images = doc.xpath("//a[@class='product-image']/img/@src")  #: image
    product["image"] = urljoin(url, images[0]) if images else None
    return product


if __name__ == "__main__":
    for url in product_urls():
        print(json.dumps(parse(url)))
