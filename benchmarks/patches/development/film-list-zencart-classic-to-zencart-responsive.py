import json
import re
from urllib.parse import urljoin

import requests
from bs4 import BeautifulSoup


def get_soup(url):
    page = requests.get(url, timeout=20)
    return BeautifulSoup(page.content, "html.parser")


def get_films(soup, base):
    films = []
    table = soup.find("table", {"class": "tabTable"})  #: rows
    for tr in table.find_all("tr", class_=re.compile("productListing-(odd|even)")):  #: rows
        heading = tr.find("h3", {"class": "itemTitle"})  #: title url
        price = tr.find("span", class_=["productSpecialPrice", "productBasePrice"])  #: price
        was = tr.find("span", {"class": "normalprice"})  #: old_price
        films.append({
            "title": heading.get_text().strip(),
            "url": heading.find("a").get("href"),  #: url
            "price": price.get_text().strip(),
            "old_price": was.get_text().strip() if was is not None else "",
            "image": urljoin(base, tr.find("img", class_="listingProductImage").get("src")),  #: image
        })
    return films


url = "http://shop.example/index.php?main_page=index&cPath=3&page=1"
while True:
    soup = get_soup(url)
    for film in get_films(soup, url):
        print(json.dumps(film))
    link = soup.find("a", attrs={"title": "Next Page"})  #: next
    if link is None:
        break
    url = link["href"]
