import json
import logging

import requests
from bs4 import BeautifulSoup

log = logging.getLogger(__name__)


def clean(tag):
    return " ".join(tag.text.split()) if tag else None


def scrape_book(url):
    soup = BeautifulSoup(requests.get(url, timeout=10).text, "lxml")
    return {
        "url": url,
        "title": clean(soup.select_one("h2.single-post-title.product_title")),  #: title
        "price": clean(soup.select(".owp-floating-bar .price .amount")[-1]),  #: price
        "old_price": clean(soup.select_one(".summary p.price del")),  #: old_price
        "brand": clean(soup.select_one("tr.woocommerce-product-attributes-item--attribute_publisher td")),  #: brand
        "author": clean(soup.select_one("tr.woocommerce-product-attributes-item--attribute_author td")),  #: author
        "availability": clean(soup.select_one(".summary p.stock")),  #: availability
        "description": clean(soup.select_one("#tab-description > p")),  #: description
    }


def main():
    sitemap = BeautifulSoup(requests.get("http://shop.example/sitemap.xml").text, "xml")
    for loc in sitemap.find_all("loc"):
        try:
            print(json.dumps(scrape_book(loc.text)))
        except Exception as e:
            log.warning("Skipping %s: %s", loc.text, e)


if __name__ == "__main__":
    main()
