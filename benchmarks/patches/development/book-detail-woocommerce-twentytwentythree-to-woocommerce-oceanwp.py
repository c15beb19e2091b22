import json
from concurrent.futures import ThreadPoolExecutor

import requests
from parsel import Selector


def text(selection):
    return " ".join("".join(selection.xpath(".//text()").getall()).split()) or None


def attribute(page, label):
    return text(page.xpath("//table[contains(@class, 'shop_attributes')]//tr[th=$label]/td", label=label))  #: brand author


def scrape(url):
    page = Selector(text=requests.get(url, timeout=30).text)
    summary = page.css("main#main > div.product > div.summary")  #: title price old_price availability category
    return {
        "url": url,
        "title": text(summary.css("h1.product_title")),  #: title
        "price": text(summary.css("p.price .amount")[-1:]),  #: price
        "old_price": text(summary.css("p.price del")),  #: old_price
        "availability": text(summary.css("p.stock")),  #: availability
        "category": summary.css("span.posted_in a::text").get(),  #: category
        "brand": attribute(page, "Publisher"),
        "author": attribute(page, "Author"),
        "description": text(page.css("#tab-description p")),  #: description
    }


sitemap = Selector(text=requests.get("http://shop.example/sitemap.xml").text, type="html")
with ThreadPoolExecutor(4) as pool:
    for book in pool.map(scrape, sitemap.css("loc::text").getall()):
        print(json.dumps(book))
