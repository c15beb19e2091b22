import json
from dataclasses import asdict, dataclass
from urllib.parse import urljoin

import requests
from parsel import Selector

SELECTORS = {
    "product": "ul.products li.product",  #: rows
    "title": "h2.woocommerce-loop-product__title::text",  #: title
    "url": "a.woocommerce-LoopProduct-link::attr(href)",  #: url
    "price": ".price > .amount ::text, .price ins ::text",  #: price
    "old_price": ".price del ::text",  #: old_price
    "image": "img.attachment-woocommerce_thumbnail::attr(src)",  #: image
    "next": "nav.woocommerce-pagination a.next::attr(href)",  #: next
}


@dataclass
class Film:
    title: str
    url: str
    price: str
    old_price: str | None
    image: str


def crawl(url):
    response = requests.get(url)
    page = Selector(response.text)
    for product in page.css(SELECTORS["product"]):
        yield Film(
            title=product.css(SELECTORS["title"]).get(),
            url=urljoin(response.url, product.css(SELECTORS["url"]).get()),
            price="".join(product.css(SELECTORS["price"]).getall()).strip(),
            old_price="".join(product.css(SELECTORS["old_price"]).getall()).strip() or None,
            image=urljoin(response.url, product.css(SELECTORS["image"]).get()),
        )
    if href := page.css(SELECTORS["next"]).get():
        yield from crawl(urljoin(response.url, href))


for film in crawl("http://shop.example/product-category/films/"):
    print(json.dumps(asdict(film)))
