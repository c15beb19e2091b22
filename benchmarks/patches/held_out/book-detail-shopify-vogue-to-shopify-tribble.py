from scrapy.spiders import SitemapSpider


class ProductSpider(SitemapSpider):
    name = "products"
    sitemap_urls = ["http://shop.example/sitemap.xml"]

    def parse(self, response):
        details = response.css("#product-right")  #: title price brand category description
        yield {
            "url": response.url,
            "title": details.css("h1::text").get(),  #: title
            "price": details.css("#product-select option::text").re_first(r"\$[\d.,]+"),  #: price
            "brand": details.css("a[href*='/vendors']::text").get(),  #: brand
            "category": details.css("a[href*='/types']::text").get(),  #: category
            "description": " ".join(details.xpath("./p//text()").getall()).strip(),  #: description
            "image": response.urljoin(response.css("#product-image img::attr(src)").get("")),  #: image
        }
