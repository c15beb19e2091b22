import json
from urllib.parse import urljoin

import requests
from parsel import Selector


def main():
    session = requests.Session()
    url = "http://shop.example/collections/books?page=1"
    while True:
        response = session.get(url)
        page = Selector(text=response.text)
        for card in page.xpath("//main/div/div[a]"):  #: rows
            link = card.css("p > a")  #: title url
            record = {
                "title": link.css("::text").get(),
                "url": urljoin(response.url, link.attrib.get("href")),
                "price": card.xpath("./p[2]/text()").re_first(r"\$[\d.]+"),  #: price
                "old_price": card.css("s::text").get(),  #: old_price
                "image": urljoin(response.url, card.css("img.responsive-image__image::attr(src)").get()),  #: image
            }
            print(json.dumps(record))
        href = page.css(".pagination .current + .page a::attr(href)").get()  #: next
        if not href:
            break
        url = urljoin(response.url, href)


main()
