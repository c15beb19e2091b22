import json
import re
from urllib.parse import urljoin

import requests
from bs4 import BeautifulSoup


def text(parent, css):
    el = parent.select_one(css)
    return el.get_text(strip=True) if el else ""


def attr(parent, css, name):
    el = parent.select_one(css)
    return el.get(name, "") if el else ""


def amount(value):
    match = re.search(r"\d[\d,]*\.\d\d", value)
    return float(match.group().replace(",", "")) if match else None


def scrape(url):
    while url:
        response = requests.get(url, timeout=10)
        soup = BeautifulSoup(response.text, "lxml")
        for li in soup.select("ul.products li.product"):  #: rows
            sale = text(li, "span.price ins")  #: price
            regular = text(li, "span.price .amount")  #: price
            yield {
                "title": text(li, ".title h2 a"),  #: title
                "url": urljoin(response.url, attr(li, ".title h2 a", "href")),  #: url
                "image": urljoin(response.url, attr(li, ".woo-entry-image img", "src")),  #: image
                "category": text(li, ".category a"),  #: category
                "price": amount(sale or regular),
                "old_price": amount(text(li, "span.price del")),  #: old_price
            }
        href = attr(soup, ".woocommerce-pagination a.next", "href")  #: next
        url = urljoin(response.url, href) if href else None


if __name__ == "__main__":
    for film in scrape("http://shop.example/product-category/films/"):
        print(json.dumps(film))
