import json
from urllib.error import HTTPError
from urllib.request import urlopen

from bs4 import BeautifulSoup


def get_soup(url):
    return BeautifulSoup(urlopen(url).read(), "html.parser")


def get_text(soup, tag, css_class):
    element = soup.find(tag, class_=css_class)
    return element.get_text(" ", strip=True) if element else None


for page in range(1, 8):
    try:
        listing = get_soup(f"http://jobs.example/jobs-1/?pg={page}")
    except HTTPError:
        continue
    for li in listing.find_all("li", class_="job_listing"):  #: link
        job = {"title": li.find("h3").text.strip()}  #: title
        job["url"] = li.a["href"]  #: link
        soup = get_soup(job["url"])
        job["company"] = get_text(soup, "p", "name")  #: company
        location = get_text(soup, "li", "location")  #: location
        job["location"] = None if location == "Anywhere" else location
        job["job_type"] = get_text(soup, "li", "job-type")  #: job_type
        job["salary"] = get_text(soup, "li", "salary")  #: salary
        job["description"] = get_text(soup, "div", "job_description")  #: description
        posted = get_text(soup, "li", "date-posted")  #: date_posted
        job["date_posted"] = posted.replace("Posted on ", "") if posted else None
        print(json.dumps(job))
