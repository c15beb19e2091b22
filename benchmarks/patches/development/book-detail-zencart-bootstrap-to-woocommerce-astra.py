import json
from urllib.parse import urljoin

import requests
from bs4 import BeautifulSoup


def book(url):
    soup = BeautifulSoup(requests.get(url).text, "lxml")
    data = {"url": url, "title": soup.select_one("h1.productName").get_text(strip=True)}  #: title

    box = soup.select_one("h2.productPriceBottomPrice")  #: price old_price
    now = box.select_one(".productSpecialPrice, .productBasePrice")  #: price
    before = box.select_one(".normalprice")  #: old_price
    data["price"] = now.text.strip()
    data["old_price"] = before.text.strip() if before else None

    data["sku"] = data["brand"] = None
    for li in soup.select("ul.productDetailsList li"):  #: sku brand
        line = li.get_text(strip=True)
        if line.startswith("Model:"):
            data["sku"] = line.split(":", 1)[1].strip()
        elif line.startswith("Manufactured by:"):
            data["brand"] = line.split(":", 1)[1].strip()

    data["description"] = " ".join(p.get_text() for p in soup.select("div.productDescription p"))  #: description
    data["image"] = urljoin(url, soup.select_one("#productLargeImageModal img")["src"])  #: image
    return data


sitemap = BeautifulSoup(requests.get("http://shop.example/sitemap.xml").text, "xml")
for loc in sitemap.find_all("loc"):
    try:
        print(json.dumps(book(loc.text)))
    except AttributeError:
        continue
