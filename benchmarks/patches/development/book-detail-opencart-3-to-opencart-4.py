import json

import requests
from lxml import etree, html

SITEMAP = "http://shop.example/sitemap.xml"
NS = {"s": "http://www.sitemaps.org/schemas/sitemap/0.9"}


def one(tree, path):
    result = tree.xpath(path)
    return " ".join(result[0].split()) if result else ""


def parse(url):
    tree = html.fromstring(requests.get(url).content)
    return {
        "url": url,
        "title": one(tree, '//div[@class="col-sm-4"]/h1/text()'),  #: title
        "price": one(tree, '//div[@class="col-sm-4"]/ul/li/h2/text()'),  #: price
        "brand": one(tree, '//li[starts-with(text(), "Brand:")]/a/text()'),  #: brand
        "sku": one(tree, '//li[contains(., "Product Code")]/text()').replace("Product Code: ", ""),  #: sku
        "availability": one(tree, '//div[@class="col-sm-4"]/ul[1]/li[last()]/text()').split(": ")[-1],  #: availability
        "author": one(tree, '//td[text()="Author"]/following-sibling::td/text()'),  #: author
        "description": one(tree, '//div[@id="tab-description"]/p/text()'),  #: description
        "image": one(tree, '//ul[@class="thumbnails"]/li[1]//img/@src'),  #: image
    }


for loc in etree.fromstring(requests.get(SITEMAP).content).xpath("//s:loc/text()", namespaces=NS):
    print(json.dumps(parse(str(loc))))
