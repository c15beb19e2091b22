import html
import json
import re

import requests
from lxml import etree

TITLE = etree.XPath("string(//li[@class='last-child']/span)")  #: title
PRICE = etree.XPath("string(//h1/span[@class='price'])")  #: price
PUBLISHED = etree.XPath("//strong[@class='publish']/following-sibling::text()")  #: date_posted
LOCATION = etree.XPath("//ul[@id='item_location']/li/text()")  #: city
MAKE = etree.XPath("//div[@class='meta'][strong='Make:']/text()")  #: make
ENGINE = etree.XPath("//div[@class='meta'][strong='Engine:']/text()")  #: engine
MILEAGE = etree.XPath("//div[@class='meta'][strong='Mileage:']/text()")  #: mileage


def clean(parts):
    return "".join(parts).strip().lstrip(":").strip()


for url in re.findall("<loc>(.+?)</loc>", requests.get("http://cars.example/sitemap.xml").text):
    url = html.unescape(url)
    tree = etree.HTML(requests.get(url).text)
    car = {
        "url": url,
        "title": TITLE(tree).strip(),
        "price": PRICE(tree).strip(),
        "date_posted": clean(PUBLISHED(tree)),
        "city": clean(LOCATION(tree)).split(",")[0],
        "make": clean(MAKE(tree)),
        "engine": clean(ENGINE(tree)),
        "mileage": clean(MILEAGE(tree)).replace(",", ""),
    }
    print(json.dumps(car))
