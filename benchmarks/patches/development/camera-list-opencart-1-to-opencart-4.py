import json
import sys

import requests
from bs4 import BeautifulSoup

BASE_URL = "http://shop.example/index.php?route=product/category&path=1&limit=12&page=1"

PRODUCT_SELECTOR = "div.product-list > div"  #: rows
NAME_SELECTOR = "div.name a"  #: title url
PRICE_SELECTOR = "div.price"  #: price
OLD_PRICE_SELECTOR = "span.price-old"  #: old_price
IMAGE_SELECTOR = "div.image img"  #: image


def parse_price(text):
    return float(text.replace("$", "").replace(",", "").split()[0])


def parse_product(product):
    name = product.select_one(NAME_SELECTOR)
    old = product.select_one(OLD_PRICE_SELECTOR)
    # Products on sale have two prices
    price = product.select_one("span.price-new") or product.select_one(PRICE_SELECTOR)  #: price
    return {
        "title": name.get_text(strip=True),
        "url": name["href"],
        "price": parse_price(price.get_text(" ")),
        "old_price": parse_price(old.get_text()) if old else None,
        "image": product.select_one(IMAGE_SELECTOR).get("src"),
    }


def main():
    products, url = [], BASE_URL
    while url:
        print("Fetching", url, file=sys.stderr)
        response = requests.get(url, headers={"User-Agent": "Mozilla/5.0"})
        response.raise_for_status()
        soup = BeautifulSoup(response.content, "lxml")
        products += [parse_product(p) for p in soup.select(PRODUCT_SELECTOR)]
        next_link = soup.find("a", string=">")  #: next
        url = next_link["href"] if next_link else None
    for product in products:
        print(json.dumps(product))


if __name__ == "__main__":
    main()
