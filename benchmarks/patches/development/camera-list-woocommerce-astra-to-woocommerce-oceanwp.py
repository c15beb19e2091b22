import scrapy
from itemloaders.processors import MapCompose, TakeFirst
from scrapy.loader import ItemLoader


def to_number(value):
    return float(value.replace(",", "").lstrip("$"))


class Camera(scrapy.Item):
    title = scrapy.Field()
    url = scrapy.Field()
    price = scrapy.Field()
    old_price = scrapy.Field()
    image = scrapy.Field()
    category = scrapy.Field()


class CameraLoader(ItemLoader):
    default_input_processor = MapCompose(str.strip)
    default_output_processor = TakeFirst()
    price_in = MapCompose(str.strip, to_number)
    old_price_in = MapCompose(str.strip, to_number)


class CamerasSpider(scrapy.Spider):
    name = "cameras"
    start_urls = ["http://shop.example/product-category/cameras/"]

    def parse(self, response):
        for product in response.css("ul.products li.ast-article-post"):  #: rows
            loader = CameraLoader(item=Camera(), selector=product)
            loader.add_css("title", "h2.woocommerce-loop-product__title::text")  #: title
            loader.add_css("url", "a.ast-loop-product__link::attr(href)")  #: url
            loader.add_css("price", ".price ins bdi::text")  #: price
            loader.add_css("price", ".price > .amount bdi::text")  #: price
            loader.add_css("old_price", ".price del bdi::text")  #: old_price
            loader.add_css("image", ".astra-shop-thumbnail-wrap img::attr(src)")  #: image
            loader.add_css("category", "span.ast-woo-product-category::text")  #: category
            yield loader.load_item()
        yield from response.follow_all(css="a.next.page-numbers")  #: next
