import json
from urllib.parse import urljoin

import requests
from bs4 import BeautifulSoup

url = 'http://shop.example/collections/books?page=1'

while url:
    r = requests.get(url)
    soup = BeautifulSoup(r.text, 'html.parser')

    for book in soup.find_all('li', class_='single-product'):  #: rows
        title = book.find('h3').text.strip()  #: title
        link = book.find('a')['href']  #: url
        price = book.find('p', class_='prd-price').text  #: price
        img = book.find('img')['src']  #: image
        print(json.dumps({'title': title, 'url': urljoin(r.url, link), 'price': price.strip(), 'image': urljoin(r.url, img)}))

    nxt = soup.select_one('#pagination span.current + span.page a')  #: next
    url = urljoin(r.url, nxt['href']) if nxt else None
