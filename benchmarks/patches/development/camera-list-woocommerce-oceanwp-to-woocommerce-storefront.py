import json

import requests
from lxml import html


def text_of(node, selector):
    found = node.cssselect(selector)
    return found[-1].text_content().strip() if found else None


url = "http://shop.example/product-category/cameras/"
while url:
    doc = html.fromstring(requests.get(url).text)
    for li in doc.cssselect("ul.products > li.entry"):  #: rows
        row = {}
        row["title"] = text_of(li, "li.title h2")  #: title
        row["url"] = li.cssselect("li.title a")[0].get("href")  #: url
        row["price"] = text_of(li, "li.price-wrap .amount")  #: price
        row["old_price"] = text_of(li, "li.price-wrap del")  #: old_price
        row["image"] = li.cssselect("img.woo-entry-image-main")[0].get("src")  #: image
        row["category"] = text_of(li, "li.category a")  #: category
        print(json.dumps(row))
    more = doc.cssselect("a.next")  #: next
    url = more[0].get("href") if more else None
