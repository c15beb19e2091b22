import scrapy
from itemloaders.processors import MapCompose, TakeFirst
from scrapy.loader import ItemLoader
from scrapy.spiders import SitemapSpider
from w3lib.html import remove_tags


def field(*steps):
    return scrapy.Field(input_processor=MapCompose(*steps, str.strip), output_processor=TakeFirst())


class FilmItem(scrapy.Item):
    url = field()
    title = field(remove_tags)
    price = field()
    old_price = field()
    brand = field()
    sku = field()
    availability = field()
    category = field()
    image = field()


class FilmSpider(SitemapSpider):
    name = "films"
    sitemap_urls = ["http://shop.example/sitemap.xml"]

    def parse(self, response):
        l = ItemLoader(item=FilmItem(), response=response)
        l.add_value("url", response.url)
        l.add_css("title", "#product-info h1")  #: title
        l.add_css("price", "h2 span.price-new::text")  #: price
        l.add_css("old_price", "ul.list-unstyled span.price-old::text")  #: old_price
        l.add_xpath("brand", "//li[contains(text(), 'Brand')]/a/text()")  #: brand
        l.add_xpath("sku", "//ul[@class='list-unstyled']/li/text()", re=r"Product Code:\s*(\S+)")  #: sku
        l.add_xpath("availability", "//ul[@class='list-unstyled']/li/text()", re=r"Availability:\s*(.+)")  #: availability
        l.add_xpath("category", "//ul[@class='breadcrumb']/li[last()-1]/a/text()")  #: category
        l.add_css("image", "div.magnific-popup img::attr(src)", MapCompose(response.urljoin))  #: image
        return l.load_item()
