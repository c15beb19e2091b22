import re

import scrapy

PRICE = re.compile(r"\$[\d,.]+")


class CameraSpider(scrapy.Spider):
    name = "cameras"
    start_urls = ["http://shop.example/collections/cameras?page=1"]
    item_css = ".grid-uniform > .grid__item"  #: rows
    next_css = ".pagination .current + .page > a::attr(href)"  #: next

    def parse(self, response):
        for card in response.css(self.item_css):
            yield self.parse_card(card, response)
        for href in response.css(self.next_css).extract():
            yield scrapy.Request(response.urljoin(href), callback=self.parse)

    def parse_card(self, card, response):
        prices = " ".join(card.css("p:not(.h6)::text").extract())  #: price
        return dict(
            title=card.css("p.h6 a::text").extract_first(),  #: title
            url=response.urljoin(card.css("a.grid__image::attr(href)").extract_first()),  #: url
            image="http:" + card.css("a.grid__image img::attr(src)").extract_first(),  #: image
            price=PRICE.search(prices).group(),
            old_price=card.css("p s::text").extract_first(),  #: old_price
        )
