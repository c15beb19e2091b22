from scrapy.spiders import SitemapSpider


def first(response, *queries):
    for query in queries:
        value = response.xpath(query).get()
        if value and value.strip():
            return value.strip()


class FilmSpider(SitemapSpider):
    name = "films"
    sitemap_urls = ["http://shop.example/sitemap.xml"]

    def parse(self, response):
        return {
            "url": response.url,
            "title": first(response, '//div[@id="content"]/h1/text()'),  #: title
            "price": first(
                response,
                '//div[@class="right"]//span[@class="price-new"]/text()',  #: price
                'substring-after(//div[@class="right"]/div[@class="price"]/text(), "Price:")',  #: price
            ),
            "brand": first(response, '//span[.="Brand:"]/following-sibling::a[1]/text()'),  #: brand
            "sku": first(response, '//span[.="Product Code:"]/following-sibling::text()[1]'),  #: sku
            "category": first(response, '//div[@class="breadcrumb"]/a[last()-1]/text()'),  #: category
            "author": first(response, '//table[@class="attribute"]//td[.="Director"]/../td[2]/text()'),  #: author
            "description": first(response, 'normalize-space(//div[@id="tab-description"])'),  #: description
            "image": first(response, '//img[@id="image"]/@src'),  #: image
        }
