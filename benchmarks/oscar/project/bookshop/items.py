import scrapy
from itemloaders.processors import Identity, MapCompose, TakeFirst
from scrapy.loader import ItemLoader


def squeeze(text):
    return " ".join(text.split()) or None


def pounds(text):
    return float(text.lstrip("£"))


class Book(scrapy.Item):
    url = scrapy.Field()
    title = scrapy.Field()
    upc = scrapy.Field()
    price = scrapy.Field()
    availability = scrapy.Field()
    description = scrapy.Field()
    reviews = scrapy.Field()


class BookLoader(ItemLoader):
    default_item_class = Book
    default_input_processor = MapCompose(squeeze)
    default_output_processor = TakeFirst()

    price_in = MapCompose(squeeze, pounds)
    reviews_in = Identity()
    reviews_out = Identity()
