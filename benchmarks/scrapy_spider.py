"""The crawl that `scrapy_cost` measures: `python -m benchmarks.scrapy_spider URL [PROJECT]`.

The extension is on if a project is given. The stats and the CPU times are printed as JSON.
"""

import json
import os
import sys

import scrapy
from scrapy.crawler import CrawlerProcess

SETTINGS = {
    "LOG_LEVEL": "CRITICAL",
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "HTTPPROXY_ENABLED": False,
}


class Products(scrapy.Spider):
    """As light as a spider gets: a few selectors, and no item loader, pipeline, feed, log or TLS."""

    name = "products"

    def parse(self, response):
        yield from response.follow_all(css="a.item", callback=self.parse_item)
        yield from response.follow_all(css="a.next")

    def parse_item(self, response):
        yield {
            "url": response.url,
            "title": response.css("title::text").get(),
            "description": response.css("meta[name=description]::attr(content)").get(),
            "keywords": response.css("meta[name=keywords]::attr(content)").get(),
            "price": response.xpath("//body//text()[contains(., '$')]").get(),
        }


def main() -> None:
    url, *project = sys.argv[1:]
    checked = {"EXTENSIONS": {"datapro.ScrapyExtension": 500}, "DATAPRO_PROJECT": project[0]} if project else {}
    process = CrawlerProcess(SETTINGS | checked)
    crawler = process.create_crawler(Products)
    process.crawl(crawler, start_urls=[url])
    process.start()
    spent = os.times()
    seconds = {"crawl": spent.user + spent.system, "check": spent.children_user + spent.children_system}
    print(json.dumps(crawler.stats.get_stats() | seconds, default=str))


if __name__ == "__main__":
    main()
