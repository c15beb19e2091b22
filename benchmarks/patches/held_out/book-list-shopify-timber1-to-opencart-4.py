"""Books and their prices."""
import json
import re

import lxml.html
import requests

START = "http://shop.example/collections/books?page=1"


def first(values):
    return values[0].strip() if values else None


def money(text):
    match = re.search(r"\$[\d,.]+", text or "")
    return match.group() if match else None


def scrape(url):
    while url:
        response = requests.get(url, timeout=30)
        tree = lxml.html.fromstring(response.text)
        tree.make_links_absolute(response.url)
        for item in tree.xpath('//div[@class="grid-uniform"]/div[contains(@class, "grid-item")]'):  #: rows
            yield {
                "title": first(item.xpath("./a[2]/text()")),  #: title
                "url": first(item.xpath("./a[1]/@href")),  #: url
                "price": money(item.xpath("string(./p/span[1])")),  #: price
                "old_price": money(item.xpath("string(./p/span[2])")),  #: old_price
                "image": first(item.xpath('.//a[@class="product-grid-image"]/img/@src')),  #: image
            }
        url = first(tree.xpath('//ul[@class="pagination-custom"]/li[@class="active"]/following-sibling::li[1]/a/@href'))  #: next


if __name__ == "__main__":
    for book in scrape(START):
        print(json.dumps(book))
