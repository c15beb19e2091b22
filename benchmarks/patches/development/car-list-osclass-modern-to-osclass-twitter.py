import json
import re

import requests
from bs4 import BeautifulSoup

START = "http://cars.example/index.php?page=search&sCategory=31&iPage=1"


class CarScraper:
    def __init__(self):
        self.session = requests.Session()

    def pages(self):
        url = START
        while url:
            soup = BeautifulSoup(self.session.get(url).text, "lxml")
            yield soup
            arrow = soup.find("a", class_="searchPaginationNext")  #: next
            url = arrow.get("href") if arrow else None

    def parse_row(self, tr):
        link = tr.find("h3").find("a")  #: title url
        facts = tr.select_one("td.text p strong").get_text()  #: price date_posted
        photo = tr.select_one("td.photo img")  #: image
        price = re.search(r"\$([\d,]+)", facts)
        posted = re.search(r"[A-Z][a-z]+ \d{1,2}, \d{4}", facts)
        return {
            "title": link.text.strip(),
            "url": link["href"],
            "image": photo["src"] if photo else None,
            "price": int(price.group(1).replace(",", "")) if price else None,
            "date_posted": posted.group(0) if posted else None,
        }

    def run(self):
        for soup in self.pages():
            for tr in soup.select("div.ad_list table tr"):  #: rows
                print(json.dumps(self.parse_row(tr)))


CarScraper().run()
