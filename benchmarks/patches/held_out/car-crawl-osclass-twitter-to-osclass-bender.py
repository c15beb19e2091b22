import json

import requests
from lxml import html

LINKS = "//div[@class='description']/h3/a/@href"  #: link
NEXT = "//div[@class='pagination']//li[@class='next']/a/@href"  #: next


def load(url):
    return html.fromstring(requests.get(url).text)


def spec(doc, label):
    return doc.xpath(f"normalize-space(//p[contains(@class, 'meta')][strong='{label}:']/text()[last()])")  #: make engine mileage


def details(url):
    doc = load(url)
    return {
        "url": url,
        "title": doc.xpath("//ul[@class='breadcrumb']/li[last()]")[0].text_content().strip(),  #: title
        "price": doc.findtext(".//div[@id='item_head']/h1/small"),  #: price
        "city": doc.xpath("string(//p[strong='Location:']/text())").split(",")[0].strip(),  #: city
        "description": "".join(doc.xpath("//p[@class='margin-top-10']/text()")).strip(),  #: description
        "make": spec(doc, "Make"),
        "engine": spec(doc, "Engine"),
        "mileage": spec(doc, "Mileage"),
    }


queue = ["http://cars.example/index.php?page=search&sCategory=31&iPage=1"]
while queue:
    listing = load(queue.pop())
    for href in listing.xpath(LINKS):
        print(json.dumps(details(href)))
    queue.extend(listing.xpath(NEXT)[:1])
