"""Real spiders, run in a process of their own: `python -m tests.sources.capture.spiders REACTOR`.

Each line of standard input is a crawl to run. Its stats and what DataPro logged are printed as one line of JSON.
"""

import dataclasses
import datetime as dt
import json
import logging
import os
import sys
from decimal import Decimal

import scrapy
from scrapy.crawler import CrawlerRunner
from scrapy.utils.reactor import install_reactor

from tests.sources.capture.tea_shop import SELECTORS

SETTINGS = {
    "EXTENSIONS": {"datapro.ScrapyExtension": 500},
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "COOKIES_ENABLED": False,
    "HTTPPROXY_ENABLED": False,
    "RETRY_ENABLED": False,
    "ROBOTSTXT_OBEY": True,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 4,
}


class Teas(scrapy.Spider):
    """One callback for listings and items, as in many real spiders."""

    name = "Tea Shop"
    selectors = SELECTORS

    def parse(self, response):
        if "/tea/" in response.url:
            yield from self.items(response)
        else:
            yield from response.follow_all(css="a")

    def items(self, response):
        yield {field: response.css(css).xpath("string()").get() for field, css in self.selectors}


class Brittle(Teas):
    def items(self, response):
        yield {field: response.css(f"{css}::text").get().strip() for field, css in self.selectors}


class Tea(scrapy.Item):
    name = scrapy.Field()
    offer = scrapy.Field()
    seen = scrapy.Field()
    tags = scrapy.Field()


@dataclasses.dataclass
class Offer:
    price: Decimal


class Typed(Teas):
    """Fills one item object again and again, with values that JSON has no form for, and yields a second class."""

    item = Tea()

    def items(self, response):
        price = Decimal(response.css(".price::text").get()[1:])
        self.item.update(
            name=response.css("h1::text").get(), offer=Offer(price), seen=dt.date(2024, 3, 5), tags={"tea"}
        )
        yield self.item
        yield Offer(price)


class Product(scrapy.Item):
    name = scrapy.Field()
    price = scrapy.Field(serializer=lambda price: f"{price:.2f} USD")
    sku = scrapy.Field()
    words = scrapy.Field()
    prices = scrapy.Field()


class Review(scrapy.Item):
    sku = scrapy.Field()
    stars = scrapy.Field()


class Reviewed(Teas):
    """Two classes of item, one with lists and a serializer."""

    stars = ".stars::text"

    def items(self, response):
        name, price, sku = (response.css(f"{css}::text").get() for _, css in self.selectors)
        price = float(price[1:])
        yield Product(
            name=name, price=price, sku=[sku], words=name.split(), prices=[f"${n * price:,.2f}" for n in (9, 90)]
        )
        for stars in response.css(self.stars).getall():
            yield Review(sku=sku, stars=stars)


class Circular(Teas):
    def items(self, response):
        item = {"name": "tea"}
        item["itself"] = item
        yield item


def crawl(job):
    os.environ["CI"] = job.get("ci", "")
    lines = []
    handler = logging.Handler()
    handler.emit = lambda record: lines.append(f"{record.levelname} {record.getMessage()}")
    logging.getLogger("datapro").handlers = [handler]
    logging.getLogger("datapro").setLevel(logging.INFO)
    runner = CrawlerRunner(SETTINGS | {"TWISTED_REACTOR": sys.argv[1]} | job.get("settings", {}))
    crawler = runner.create_crawler(globals()[job.get("spider", "Teas")])

    def report(_):
        print(json.dumps({"stats": crawler.stats.get_stats(), "log": "\n".join(lines)}, default=str), flush=True)

    return runner.crawl(crawler, start_urls=[job["url"]], **job.get("arguments", {})).addCallback(report)


def main():
    install_reactor(sys.argv[1])
    from twisted.internet import defer, reactor, threads

    @defer.inlineCallbacks
    def serve():
        try:
            while line := (yield threads.deferToThread(sys.stdin.readline)):
                yield crawl(json.loads(line))
        finally:
            reactor.stop()

    reactor.callWhenRunning(serve)
    reactor.run()


if __name__ == "__main__":
    main()
