import scrapy


class FilmsSpider(scrapy.spiders.SitemapSpider):
    name = "films"
    sitemap_urls = ["http://shop.example/sitemap.xml"]

    def parse(self, response):
        item = {"title": response.css("#product-page h2.heading-shaded::text").get()}  #: title
        details = response.css("#product-details")  #: price category brand description image
        item["url"] = response.url
        item["price"] = details.css("small::text").re_first(r"[\d.]+")  #: price
        item["category"] = details.xpath(".//li[starts-with(., 'Type')]/a/text()").get()  #: category
        item["brand"] = details.xpath(".//li[starts-with(., 'Vendor')]/a/text()").get()  #: brand
        item["description"] = " ".join(details.css(".product-description ::text").getall()).strip()  #: description
        item["image"] = response.urljoin(details.css("a.product-image img::attr(src)").get())  #: image
        yield item
