import html
import json
import re
from urllib.parse import urljoin

import parsel
import requests

TITLE = 'h1#productName::text'  #: title
PRICE = '#productPrices .productSpecialPrice::text, #productPrices .productBasePrice::text'  #: price
OLD_PRICE = '#productPrices .normalprice::text'  #: old_price
DETAILS = '#productDetailsList li::text'  #: brand sku


def price(text):
    return float(re.sub(r'[^\d.]', '', text)) if text else None


sitemap = requests.get('http://shop.example/sitemap.xml').text
for url in map(html.unescape, re.findall('<loc>(.*?)</loc>', sitemap)):
    sel = parsel.Selector(requests.get(url).text)
    print(json.dumps(dict(
        url=url,
        title=sel.css(TITLE).get(),
        price=price(sel.css(PRICE).get()),
        old_price=price(sel.css(OLD_PRICE).get()),
        brand=sel.css(DETAILS).re_first(r'Manufactured by: (.+)'),
        sku=sel.css(DETAILS).re_first(r'Model: (.+)'),
        description=sel.xpath('normalize-space(//div[@id="productDescription"])').get(),  #: description
        image=urljoin(url, sel.css('#productMainImage img::attr(src)').get()),  #: image
    )))
