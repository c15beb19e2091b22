import json
from decimal import Decimal

import requests
from bs4 import BeautifulSoup

URL = "http://shop.example/index.php?route=product/category&language=en-gb&path=11&limit=12&page={}"


def money(tag):
    if tag is None:
        return None
    return Decimal(tag.text.strip().replace("$", ""))


films = []
for page in range(1, 8):
    r = requests.get(URL.format(page))
    if r.status_code != 200:
        continue
    soup = BeautifulSoup(r.text, "html.parser")
    grid = soup.find(id="product-list")  #: rows
    for card in grid.find_all("div", class_="product-thumb"):  #: rows
        info = card.find("div", class_="description")  #: title url price old_price
        films.append(
            {
                "title": info.h4.a.string,  #: title
                "url": info.h4.a["href"],  #: url
                "price": money(info.find("span", class_="price-new")),  #: price
                "old_price": money(info.find("span", class_="price-old")),  #: old_price
                "image": card.find("img", class_="img-fluid")["src"],  #: image
            }
        )

for film in films:
    print(json.dumps(film, default=str))
