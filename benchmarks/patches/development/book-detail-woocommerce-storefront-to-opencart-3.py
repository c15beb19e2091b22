from scrapy.spiders import SitemapSpider


def joined(selection):
    return "".join(selection.getall()).strip() or None


class Books(SitemapSpider):
    name = "books"
    sitemap_urls = ["http://shop.example/sitemap.xml"]
    sitemap_rules = [("", "parse_book")]

    def parse_book(self, response):
        sale = joined(response.css(".summary p.price ins ::text"))  #: price
        yield {
            "url": response.url,
            "title": response.css("h1.product_title::text").get(),  #: title
            "price": sale or joined(response.css(".summary p.price > .amount ::text")),  #: price
            "old_price": joined(response.css(".summary p.price del ::text")),  #: old_price
            "sku": response.css("span.sku::text").get(),  #: sku
            "brand": response.css("tr[class*=attribute_publisher] td p::text").get(),  #: brand
            "author": response.css("tr[class*=attribute_author] td p::text").get(),  #: author
            "description": joined(response.css("#tab-description p::text")),  #: description
            "image": response.css("img.wp-post-image::attr(src)").get(),  #: image
        }
