import json
from urllib.parse import urljoin

import requests
from lxml import html

url = "http://shop.example/collections/films?page=1"
while url:
    page = requests.get(url)
    tree = html.fromstring(page.content.decode("utf-8"))

    titles = tree.xpath('//div[@class="description"]/h3/a/text()')  #: title
    links = tree.xpath('//div[@class="description"]/h3/a/@href')  #: url
    prices = tree.xpath('//p[@class="money"]/text()')  #: price
    images = tree.xpath('//div[@class="prodimage"]//img/@src')  #: image

    for title, link, price, image in zip(titles, links, prices, images):
        film = {"title": title.strip(), "url": urljoin(page.url, link), "price": price.strip()}
        film["image"] = urljoin(page.url, image)
        print(json.dumps(film))

    after = tree.xpath('//div[@id="pagination"]/span[@class="page current"]/following-sibling::span[1]/a/@href')  #: next
    url = urljoin(page.url, after[0]) if after else None
