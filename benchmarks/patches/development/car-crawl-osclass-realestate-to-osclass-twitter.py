import json

import requests
from bs4 import BeautifulSoup

session = requests.Session()


def fetch(url):
    response = session.get(url)
    response.raise_for_status()
    return BeautifulSoup(response.text, "html.parser")


def ad_links(url):
    while url:
        soup = fetch(url)
        for a in soup.select(".ui-item .info h3 a"):  #: link
            yield a["href"]
        following = soup.select_one(".ui-actionbox a.searchPaginationNext")  #: next
        url = following and following["href"]


def parse_ad(url):
    soup = fetch(url)
    specs = {}
    for meta in soup.select("#custom_fields div.meta"):  #: make engine mileage
        label, _, value = meta.get_text().partition(":")
        specs[label.strip()] = value.strip()
    return {
        "url": url,
        "title": soup.select_one("#item-head h1").text.strip(),  #: title
        "price": soup.select_one(".details-box .price").text.strip(),  #: price
        "date_posted": soup.select(".dates > div")[1].text.replace("Published:", "").strip(),  #: date_posted
        "description": soup.select_one("td.left-side > p").text.strip(),  #: description
        "make": specs.get("Make"),
        "engine": specs.get("Engine"),
        "mileage": specs.get("Mileage"),
    }


for link in ad_links("http://cars.example/index.php?page=search&sCategory=31&iPage=1"):
    print(json.dumps(parse_ad(link)))
