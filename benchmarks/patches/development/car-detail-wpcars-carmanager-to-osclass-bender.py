import html
import json
import re

import requests
from bs4 import BeautifulSoup


def digits(text):
    return int(re.sub(r"\D", "", text))


def get_car(url):
    soup = BeautifulSoup(requests.get(url).content, "html.parser")
    car = {"url": url}
    car["title"] = soup.find("h1", class_="entry-title").text  #: title
    car["price"] = digits(soup.find("span", class_="wpcm-price").text)  #: price
    car["make"] = soup.find("span", itemprop="manufacturer").text.strip()  #: make
    try:
        car["engine"] = soup.find("span", itemprop="vehicleEngine").text.strip()  #: engine
    except AttributeError:
        car["engine"] = None
    mileage = soup.find(attrs={"itemprop": "mileageFromOdometer"})  #: mileage
    car["mileage"] = digits(mileage.text) if mileage else None
    car["description"] = soup.find("div", id="wpcm-vehicle-content").find("p").get_text(strip=True)  #: description
    return car


urls = re.findall(r"<loc>([^<]+)", requests.get("http://cars.example/sitemap.xml").text)
for url in urls:
    print(json.dumps(get_car(html.unescape(url))))
