from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule


class Cameras(CrawlSpider):
    name = "cameras"
    start_urls = ["http://shop.example/product-category/cameras/"]
    rules = [
        Rule(LinkExtractor(restrict_css="a.woocommerce-LoopProduct-link"), callback="parse_camera"),  #: link
        Rule(LinkExtractor(restrict_xpaths="//a[contains(@class, 'next')]")),  #: next
    ]

    def parse_camera(self, response):
        prices = response.css("div.summary p.price bdi::text").getall()  #: price
        yield {
            "url": response.url,
            "title": response.css("h1.product_title::text").get(),  #: title
            "price": float(prices[-1].replace(",", "")) if prices else None,
            "category": response.css(".product_meta .posted_in > a::text").get(),  #: category
            "description": "\n".join(response.css("#tab-description p::text").getall()),  #: description
            "image": response.urljoin(response.css("img.wp-post-image::attr(src)").get()),  #: image
        }
