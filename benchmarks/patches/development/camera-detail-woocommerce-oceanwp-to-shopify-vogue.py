import json

import lxml.html
import requests


def squeeze(elements):
    return " ".join(elements[0].text_content().split()) if elements else None


def camera(url):
    doc = lxml.html.fromstring(requests.get(url).text, base_url=url)
    doc.make_links_absolute()
    summary = doc.find_class("entry-summary")[0]  #: price old_price sku category
    amounts = [a.text_content() for a in summary.cssselect("p.price .amount")]  #: price old_price
    return {
        "url": url,
        "title": squeeze(doc.cssselect("h1.page-header-title")),  #: title
        "price": amounts[-1],
        "old_price": amounts[0] if len(amounts) > 1 else None,
        "sku": summary.findtext(".//span[@class='sku']"),  #: sku
        "category": squeeze(summary.cssselect(".posted_in a")),  #: category
        "description": squeeze(doc.cssselect("#tab-description > p")),  #: description
        "image": doc.cssselect(".woocommerce-product-gallery__image img")[0].attrib["src"],  #: image
    }


index = lxml.html.fromstring(requests.get("http://shop.example/sitemap.xml").content)
for loc in index.iter("loc"):
    print(json.dumps(camera(loc.text)))
