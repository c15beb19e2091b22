import json

import requests
from bs4 import BeautifulSoup

BASE = "http://jobs.example/jobs-1/"


def text_or_none(element):
    return element.get_text(strip=True) if element else None


def scrape_job(url):
    soup = BeautifulSoup(requests.get(url).text, "html.parser")
    salary_label = soup.find("td", string="Salary")  #: salary
    return {
        "url": url,
        "title": text_or_none(soup.find("h1", class_="entry-title")),  #: title
        "company": text_or_none(soup.select_one("div.job-info h4 span")),  #: company
        "location": text_or_none(soup.find("div", class_="job-location")),  #: location
        "job_type": text_or_none(soup.find("div", class_="job-type")),  #: job_type
        "salary": text_or_none(salary_label.find_next_sibling("td")) if salary_label else None,  #: salary
        "description": text_or_none(soup.find("div", class_="job-description")),  #: description
    }


links = []
for page in range(1, 8):
    response = requests.get(BASE if page == 1 else f"{BASE}page/{page}/")
    if response.status_code != 200:
        continue
    soup = BeautifulSoup(response.text, "html.parser")
    for card in soup.find_all("div", class_="list-data"):  #: link
        links.append(card.find("h4").find("a")["href"])  #: link

for link in links:
    print(json.dumps(scrape_job(link)))
