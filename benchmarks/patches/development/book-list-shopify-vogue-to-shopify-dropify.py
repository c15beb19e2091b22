import json

import lxml.html
import requests

for number in range(1, 8):
    response = requests.get("http://shop.example/collections/books", params={"page": number})
    if not response.ok:
        continue
    doc = lxml.html.fromstring(response.text)
    doc.make_links_absolute(response.url)
    for cell in doc.xpath('//table[@id="gallery"]//td[div]'):  #: rows
        was = cell.xpath('.//small/del/text()')  #: old_price
        print(json.dumps({
            "title": cell.xpath('.//img/@alt')[0],  #: title
            "url": cell.xpath('./div[@class="gallery-info"]/a/@href')[0],  #: url
            "image": cell.xpath('./div[@class="gallery-image"]//img/@src')[0],  #: image
            "price": float(cell.xpath('.//small/text()')[0].strip().lstrip("$")),  #: price
            "old_price": float(was[0].lstrip("$")) if was else None,
        }))
