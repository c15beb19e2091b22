"""Invented sites. Each gives, for every class, its menu links and a maker of the links that vary from hub to hub."""

import random
from dataclasses import dataclass, field

SYLLABLES = ["ba", "cor", "den", "fi", "gal", "hu", "jin", "ko", "lum", "mer", "nov", "pa", "ril", "sto", "tan", "vex"]


class Dice(random.Random):
    def word(self):
        return "".join(self.choices(SYLLABLES, k=self.randint(2, 4)))

    def slug(self, least=2, most=6, joiner="-"):
        return joiner.join(self.word() for _ in range(self.randint(least, most)))

    def title(self, least=1, most=3):
        return self.slug(least, most, "_").capitalize()

    def among(self, size, kind="", make=None):
        """One of a fixed set of values, the first ones more often."""
        dice = Dice(f"{kind}{int(size * self.random() ** 2)}")
        return make(dice) if make else dice.word()

    def n(self, most=99999):
        return self.randint(1, most)

    def hash(self, length=40):
        return "".join(self.choices("0123456789abcdef", k=length))

    def code(self):
        return "B0" + "".join(self.choices("0123456789ABCDEFGHJK", k=8))

    def date(self):
        return f"{self.randint(2019, 2025)}/{self.n(12):02}/{self.n(28):02}"

    def folders(self, least=1, most=4):
        path = []
        for _ in range(self.randint(least, most)):
            path.append(self.among(4, "/".join(path)))
        return "/".join(path)


@dataclass
class Scheme:
    """`varying` maps a class to (links in a hub, maker). A maker gets the dice and the hub's own word."""

    varying: dict
    menu: dict = field(default_factory=dict)

    def hubs(self, count, seed=0):
        """A mapping from link to class for each hub."""
        dice = Dice(seed)
        for _ in range(count):
            topic = dice.word()
            links = {path: name for name, paths in self.menu.items() for path in paths.split()}
            for name, (rate, make) in self.varying.items():
                for _ in range(int(rate) + (dice.random() < rate % 1)):
                    links[make(dice, topic)] = name.partition(" ")[0]
            yield {(path if "://" in path else "https://site.example" + path): name for path, name in links.items()}


def repo(topic):
    return Dice(topic).among(4, "owner") + "/" + Dice(topic).among(9, "repo")


def sections(d):
    return d.choice(["world", "sport", "business", "culture", "science", "travel"])


SCHEMES = {
    "blog with short titles in sections": Scheme(
        {
            "post": (10, lambda d, q: f"/{sections(d)}/{d.slug(1, 3)}.html"),
            "tag": (3, lambda d, q: f"/tag/{d.among(9)}"),
        },
        {"home": "/", "about": "/about"},
    ),
    "blog with folders before dates": Scheme(
        {"post": (10, lambda d, q: f"/{d.folders(0, 2)}/{d.date()}/{d.slug(1, 3)}.html".replace("//", "/"))},
        {"home": "/", "about": "/about"},
    ),
    "shop with folders": Scheme(
        {
            "product": (12, lambda d, q: f"/products/{d.slug(1, 5)}" + d.choice(["", "", f"?variant={d.n()}"])),
            "product 2": (1, lambda d, q: "/products/best-selling-kettle"),
            "collection": (3, lambda d, q: f"/collections/{d.among(30)}"),
            "search": (3, lambda d, q: f"/search?q={q}&page={d.n(5)}" + d.choice(["", "&sort=price"])),
            "post": (0.4, lambda d, q: f"/blogs/news/{d.slug()}"),
        },
        {
            "home": "/",
            "cart": "/cart",
            "page": "/pages/about /pages/faq /pages/returns",
            "collection": "/collections/all",
        },
    ),
    "shop with titles before codes": Scheme(
        {
            "product": (10, lambda d, q: f"/{d.slug(1, 5).title()}/dp/{d.code()}/ref=sr_{d.n(20)}?keywords={q}"),
            "product 2": (2, lambda d, q: f"/{d.slug(1, 5).title()}/dp/{d.n(10**9):010}"),
            "reviews": (4, lambda d, q: f"/{d.slug(1, 5).title()}/reviews/{d.code()}"),
            "author": (2, lambda d, q: f"/{d.slug(2, 2).title()}/e/{d.code()}"),
            "offers": (3, lambda d, q: f"/gp/offers/{d.code()}"),
            "search": (3, lambda d, q: f"/s?k={q}&page={d.n(9)}"),
        },
        {"home": "/", "cart": "/gp/cart", "product": "/Paper-Reader-Deluxe/dp/B0123456AB"},
    ),
    "shop with any number of names": Scheme(
        {
            "product": (
                15,
                lambda d, q: (
                    "/"
                    + "/".join([d.slug(1, 4), *[d.among(300, "a", lambda e: e.slug(2, 2))] * (d.random() < 0.7)])
                    + d.choice(["", f"/978{d.n(10**9):010}"])
                    + f"/pd/{d.n()}{d.choice(['', '', 'X'])}?event={d.choice(['AB', 'CD'])}"
                ),
            ),
            "find": (4, lambda d, q: f"/Store/Books/find?{d.choice(['N', 'author', 'topic'])}={d.n()}"),
            "content": (3, lambda d, q: f"/Store/Books/content?page={d.n(90)}&sp={d.n(9)}"),
        },
        {"home": "/", "cart": "/Store/Books/cart"},
    ),
    "shop with marked numbers": Scheme(
        {
            "product": (10, lambda d, q: f"/{d.slug()}-p-{d.n(900)}.html"),
            "category": (4, lambda d, q: f"/{d.slug(1, 2)}-c-{d.n(40)}_{d.n(9)}.html"),
            "review": (2, lambda d, q: f"/product_reviews.php?products_id={d.n(900)}&osCsid={d.hash(26)}"),
        },
        {"home": "/index.php", "cart": "/shopping_cart.php", "login": "/login.php"},
    ),
    "shop with a route parameter": Scheme(
        {
            "product": (10, lambda d, q: f"/index.php?route=product/product&product_id={d.n(900)}&search={q}"),
            "category": (4, lambda d, q: f"/index.php?route=product/category&path={d.n(40)}"),
            "search": (2, lambda d, q: f"/index.php?route=product/search&search={q}&page={d.n(4)}"),
        },
        {"home": "/", "cart": "/index.php?route=checkout/cart"},
    ),
    "shop with nested categories": Scheme(
        {
            "product": (10, lambda d, q: f"/product/{d.slug()}/"),
            "category": (5, lambda d, q: f"/product-category/{d.folders(1, 3)}/"),
            "category 2": (1, lambda d, q: f"/product-category/{d.folders(1, 2)}/page/{d.n(4)}/"),
            "image": (
                3,
                lambda d, q: f"https://cdn{d.n(6)}.site.example/up/{d.date()}/{d.word()}.{d.choice(['jpg', 'png'])}",
            ),
        },
        {"home": "/", "cart": "/cart/", "account": "/my-account/"},
    ),
    "shop under one folder": Scheme(
        {
            "product": (10, lambda d, q: f"/shop/item/{d.slug(1, 3)}"),
            "brand": (3, lambda d, q: f"/shop/brand/{d.among(60)}"),
            "category": (4, lambda d, q: f"/shop/browse/{d.folders(1, 3)}"),
        },
        {"home": "/shop/", "cart": "/shop/basket", "about": "/shop/about"},
    ),
    "shop with numbers after titles": Scheme(
        {
            "book": (10, lambda d, q: f"/catalogue/{d.slug(1, 6)}_{d.n(999)}/index.html"),
            "category": (4, lambda d, q: f"/catalogue/category/books/{d.among(40)}_{d.n(3)}/index.html"),
            "list": (1, lambda d, q: f"/catalogue/page-{d.n(50)}.html"),
        },
        {"home": "/index.html"},
    ),
    "shop with authors and titles": Scheme(
        {
            "book": (
                10,
                lambda d, q: (
                    f"/web/products/{d.among(200, 'a', lambda e: e.slug(2, 2, '+'))}/{d.slug(1, 5, '+')}/{d.n()}/"
                ),
            ),
            "author": (3, lambda d, q: f"/web/search.do?author={d.word()}"),
            "browse": (3, lambda d, q: f"/web/browse/{d.among(30)}/{d.n()}/"),
            "review": (2, lambda d, q: f"/web/review.do;jsessionid={d.hash(32)}?sku={d.n()}"),
        },
        {"home": "/web/home.do", "cart": "/web/basket.do"},
    ),
    "news with sections": Scheme(
        {
            "story": (
                14,
                lambda d, q: (
                    f"/{sections(d)}/{d.n(3) + 2022}/{d.choice(['jan', 'feb', 'mar', 'apr'])}/{d.n(28):02}/"
                    + d.slug(3, 8)
                ),
            ),
            "profile": (3, lambda d, q: f"/profile/{d.among(50, 'p', lambda e: e.slug(2, 2))}"),
            "topic": (3, lambda d, q: f"/topics/{d.among(80)}"),
        },
        {"home": "/", "section": "/world /sport /business /culture /science /travel"},
    ),
    "news with numbers after titles": Scheme(
        {
            "story": (14, lambda d, q: f"/news/{sections(d)}/{d.slug(3, 8)}-{d.n() + 10**6}.html"),
            "video": (2, lambda d, q: f"/video/{d.hash(8)}-{d.hash(4)}-{d.hash(4)}-{d.hash(4)}-{d.hash(12)}"),
            "writer": (2, lambda d, q: f"/by/{d.among(40)}"),
        },
        {"home": "/", "section": "/news/world /news/sport /news/business /news/culture"},
    ),
    "blog with dates": Scheme(
        {
            "post": (8, lambda d, q: f"/{d.date()}/{d.slug(1, 6)}/"),
            "month": (4, lambda d, q: f"/{d.date()[:7]}/"),
            "tag": (4, lambda d, q: f"/tag/{d.among(40)}/"),
            "category": (3, lambda d, q: f"/category/{d.among(8)}/"),
            "author": (2, lambda d, q: f"/author/{d.among(4, 'who')}/"),
            "search": (1.5, lambda d, q: d.choice([f"/page/{d.n(4)}/?s={q}", f"/?s={q}"])),
        },
        {"home": "/", "feed": "/feed/", "login": "/login.php"},
    ),
    "blog with titles at the top": Scheme(
        {
            "post": (8, lambda d, q: f"/{d.slug(1, 7)}/"),
            "tag": (4, lambda d, q: f"/tag/{d.among(40)}/"),
            "year": (1, lambda d, q: f"/{2010 + d.n(12)}/"),
            "author": (0.3, lambda d, q: f"/author/{d.among(6, 'who')}/"),
        },
        {"home": "/", "about": "/about/", "post": "/our-latest-big-news/", "category": "/category/tea/ /category/jam/"},
    ),
    "blog with queries alone": Scheme(
        {
            "post": (8, lambda d, q: f"/?p={d.n(900)}" + d.choice(["", "", f"&replytocom={d.n()}"])),
            "category": (3, lambda d, q: f"/?cat={d.n(9)}"),
            "tag": (3, lambda d, q: f"/?tag={d.among(40)}"),
            "month": (3, lambda d, q: f"/?m=2024{d.n(12):02}"),
            "search": (1, lambda d, q: f"/?s={q}&paged={d.n(4)}"),
        },
        {"home": "/", "feed": "/?feed=rss2"},
    ),
    "forum with scripts": Scheme(
        {
            "topic": (12, lambda d, q: f"/viewtopic.php?{d.choice('tp')}={d.n()}&hilit={q}&sid={d.hash(32)}"),
            "forum": (3, lambda d, q: f"/viewforum.php?f={d.n(12)}"),
            "member": (5, lambda d, q: f"/memberlist.php?mode=viewprofile&u={d.n(400)}"),
            "search": (2, lambda d, q: f"/search.php?keywords={q}&start={d.n(9)}0"),
        },
        {"home": "/index.php", "faq": "/faq.php"},
    ),
    "forum with titles and numbers": Scheme(
        {
            "question": (10, lambda d, q: f"/questions/{d.n()}/{d.slug(3, 8)}"),
            "question 2": (1, lambda d, q: f"/questions/{d.n()}"),
            "tag": (6, lambda d, q: f"/questions/tagged/{d.among(70)}"),
            "user": (6, lambda d, q: f"/users/{d.n()}/{d.word()}"),
        },
        {"home": "/", "ask": "/questions/ask", "login": "/users/login"},
    ),
    "forum with words and numbers": Scheme(
        {
            "thread": (10, lambda d, q: f"/thread-{d.n()}-{d.n(3)}-1.html"),
            "forum": (3, lambda d, q: f"/forum-{d.n(40)}-1.html"),
            "user": (5, lambda d, q: f"/@{d.among(200)}"),
        },
        {"home": "/"},
    ),
    "tracker with controllers": Scheme(
        {
            "issue": (10, lambda d, q: f"/issues/show/{d.n(900)}"),
            "user": (3, lambda d, q: f"/users/show/{d.n(40)}"),
            "news": (0.4, lambda d, q: f"/news/show/{d.n(40)}"),
            "edit": (3, lambda d, q: f"/issues/edit/{d.n(900)}"),
            "wiki": (3, lambda d, q: f"/projects/{d.among(5)}/wiki/{d.title()}"),
            "revision": (2, lambda d, q: f"/projects/{d.among(5)}/revisions/{d.hash()}"),
        },
        {"home": "/", "projects": "/projects"},
    ),
    "tracker with numbered words": Scheme(
        {
            "issue": (10, lambda d, q: f"/bugs/issue{d.n(900)}"),
            "user": (3, lambda d, q: f"/bugs/user{d.n(40)}"),
            "message": (3, lambda d, q: f"/bugs/msg{d.n()}"),
            "list": (4, lambda d, q: f"/bugs/issue?@search_text={q}&@sort={d.choice(['id', 'title', 'status'])}"),
        },
        {"home": "/bugs/"},
    ),
    "forge": Scheme(
        {
            "repo": (1, lambda d, q: f"/{repo(q)}"),
            "issue": (6, lambda d, q: f"/{repo(q)}/issues/{d.n(900)}"),
            "pull": (3, lambda d, q: f"/{repo(q)}/pulls/{d.n(900)}"),
            "commit": (5, lambda d, q: f"/{repo(q)}/commit/{d.hash()}"),
            "file": (6, lambda d, q: f"/{repo(q)}/src/main/{d.folders(1, 3)}" + d.choice(["", f"/{d.word()}.py"])),
            "releases": (1, lambda d, q: f"/{repo(q)}/releases"),
        },
        {"home": "/", "explore": "/explore/repos", "login": "/user/login"},
    ),
    "repository with views": Scheme(
        {
            "revision": (8, lambda d, q: f"/rev/{d.among(300, 'h', lambda e: e.hash(12))}"),
            "file": (6, lambda d, q: f"/file/{d.among(300, 'h', lambda e: e.hash(12))}/{d.folders()}.py"),
            "diff": (6, lambda d, q: f"/diff/{d.among(300, 'h', lambda e: e.hash(12))}/{d.folders()}.py"),
            "log": (2, lambda d, q: f"/log?rev={q}&revcount={d.n(9)}0"),
        },
        {"home": "/", "tags": "/tags", "graph": "/graph/tip", "revision": "/rev/tip"},
    ),
    "wiki with namespaces": Scheme(
        {
            "article": (
                12,
                lambda d, q: "/wiki/" + d.among(400, "t", lambda e: e.title() + e.choice([""] * 9 + ["/Notes", "_2"])),
            ),
            "user": (2, lambda d, q: f"/wiki/User:{d.among(30).title()}"),
            "category": (2, lambda d, q: f"/wiki/Category:{d.title()}"),
            "edit": (2, lambda d, q: f"/w/index.php?title={d.title()}&action=edit"),
            "history": (1, lambda d, q: f"/w/index.php?title={d.title()}&action=history"),
            "search": (4, lambda d, q: f"/w/index.php?title=Special%3ASearch&search={q}&limit={d.n(9)}0"),
            "login": (1, lambda d, q: f"/w/index.php?title=Special:UserLogin&returnto={q}"),
        },
        {"article": "/wiki/Main_Page", "special": "/wiki/Special:Random /wiki/Special:RecentChanges"},
    ),
    "wiki with one script": Scheme(
        {
            "page": (12, lambda d, q: f"/wiki.php?id={d.among(5)}:{d.word()}&s[]={q}"),
            "edit": (1, lambda d, q: f"/wiki.php?id={q}&do=edit"),
            "search": (4, lambda d, q: f"/wiki.php?id=start&do=search&q={q}&min={d.n(9)}"),
        },
        {"page": "/wiki.php?id=start", "index": "/wiki.php?id=start&do=index"},
    ),
    "docs": Scheme(
        {
            "doc": (14, lambda d, q: f"/docs/{d.folders(1, 4)}.html?highlight={q}"),
            "post": (2, lambda d, q: f"/blog/{d.slug(3, 6)}"),
            "release": (2, lambda d, q: f"/releases/v{d.n(4)}.{d.n(20)}.{d.n(5)}"),
        },
        {"home": "/", "pricing": "/pricing"},
    ),
    "job board": Scheme(
        {
            "job": (12, lambda d, q: f"/jobs/{d.n() + 10**6}-{d.slug()}?utm_source=list"),
            "company": (5, lambda d, q: f"/companies/{d.slug(1, 2)}"),
            "openings": (3, lambda d, q: f"/companies/{d.slug(1, 2)}/jobs"),
            "apply": (4, lambda d, q: f"/jobs/{d.n() + 10**6}-{d.slug()}/apply"),
            "list": (3, lambda d, q: f"/jobs?q={q}&page={d.n(9)}"),
        },
        {"home": "/", "post": "/jobs/new"},
    ),
    "listings in other scripts": Scheme(
        {
            "flat": (10, lambda d, q: f"https://{d.among(30)}.bücher.example/квартиры/{d.n()}"),
            "agent": (3, lambda d, q: f"/%E4%BB%B2%E4%BB%8B/{d.choice('東西南北')}{d.choice('京山川田海')}"),
        },
        {"home": "/"},
    ),
    "shop with servlets": Scheme(
        {
            "book": (4, lambda d, q: f"/servlet/BookDetails?bi={d.n(10**9)}&cm_sp={d.choice(['rec', 'seller'])}"),
            "results": (6, lambda d, q: f"/servlet/SearchResults?{d.choice(['an', 'tn', 'isbn'])}={d.word()}"),
            "basket": (2, lambda d, q: f"/servlet/Basket?ac=a&ik={d.n(10**9)}"),
            "seller": (1, lambda d, q: f"/{d.slug(2, 4)}/{d.n(10**6)}/sf"),
            "edition": (3, lambda d, q: f"/978{d.n(10**9):010}/{d.slug(2, 5).title()}/plp"),
        },
        {
            "home": "/",
            "sign-on": "/servlet/SignOn",
            "entry": "/servlet/SearchEntry",
            "account": "/servlet/MembersMain",
            "help": "/docs/Help/index.shtml /docs/Help/Shipping/rates.shtml /docs/Company/privacy.shtml",
        },
    ),
    "shop with commands in a folder": Scheme(
        {
            "title": (8, lambda d, q: f"/online/store/TitleDetail?sku={d.n(10**9):010}"),
            "results": (5, lambda d, q: f"/online/store/SearchResults?contrib={d.word()}&type={d.n(3)}"),
            "review": (1, lambda d, q: f"/online/store/WriteReview?sku={d.n(10**9):010}"),
            "article": (2, lambda d, q: f"/online/store/ArticleView_{d.among(40)}"),
            "list": (3, lambda d, q: f"/online/store/ListView_{d.among(60, 'l')}"),
        },
        {
            "home": "/online/store/Home",
            "cart": "/online/store/OrderItemDisplay",
            "article": "/online/store/ArticleView_gifts /online/store/ArticleView_kids /online/store/ArticleView_club",
            "list": "/online/store/ListView_new /online/store/ListView_best /online/store/ListView_sale",
        },
    ),
    "shop with hosts and deep titles": Scheme(
        {
            "book": (
                8,
                lambda d, q: (
                    f"https://search.site.example/{d.slug(1, 5).title()}/"
                    f"{d.among(150, 'a', lambda e: e.slug(2, 2).title())}/e/978{d.n(10**9):010}/?itm={d.n(9)}"
                ),
            ),
            "results": (3, lambda d, q: f"https://search.site.example/booksearch/results.asp?ATH={d.word()}"),
            "browse": (5, lambda d, q: f"https://browse.site.example/browse/nav.asp?N={d.n()}&visgrp={d.among(4)}"),
            "promotion": (8, lambda d, q: d.among(25, "u", lambda e: f"/u/{e.slug(2, 5).title()}/379{e.n():06}/")),
        },
        {
            "home": "/",
            "department": "/books/index.asp /music/index.asp /games/index.asp /toys/index.asp /kids/index.asp",
            "help": "/help/cds2.asp?PID=8112 /help/cds2.asp?PID=5560 /help/cds2.asp?PID=8148",
        },
    ),
    "shop with pairs in the path": Scheme(
        {
            "product": (8, lambda d, q: f"/prod/{d.slug(2, 7)}/q/loc/{d.choice([106, 106, 322])}/{d.n(10**8)}.html"),
            "product 2": (1, lambda d, q: f"/prod/{d.slug(2, 7)}/q/sellerid/{d.n()}/loc/106/{d.n(10**8)}.html"),
            "category": (12, lambda d, q: d.among(60, "c", lambda e: f"/cat/{e.slug(1, 3)}/{e.n()}.html")),
            "store": (5, lambda d, q: d.among(9, "s", lambda e: f"/store/{e.slug(1, 3)}/{e.n(999)}.html")),
            "search": (3, lambda d, q: f"/retail/results.asp?qu={d.word()}&loc=106"),
            "basket": (2, lambda d, q: f"/retail/basket.asp?sku={d.n(10**8)}"),
        },
        {"home": "/", "help": "/corp/support.asp?what=returns /corp/support.asp?what=privacy"},
    ),
    "shop with codes before titles": Scheme(
        {
            "book": (8, lambda d, q: f"/book/978{d.n(10**9):010}/{d.slug(1, 6).title()}"),
            "book 2": (1, lambda d, q: f"/book/978{d.n(10**9):010}/"),
            "category": (15, lambda d, q: d.among(50, "c", lambda e: f"/category/{e.n(3000)}/{e.slug(1, 3).title()}")),
            "basket": (5, lambda d, q: f"/basket/addisbn/isbn13/978{d.n(10**9):010}"),
            "search": (2, lambda d, q: f"/search/advanced?searchAuthor={d.word()}"),
            "feature": (3, lambda d, q: f"/dealsAndOffers/promo/id/{d.n(20)}"),
        },
        {"home": "/", "help": "/help /help/topic/HelpId/3/Delivery /help/topic/HelpId/8/Returns", "login": "/login"},
    ),
    "shop with tracking segments": Scheme(
        {
            "product": (
                12,
                lambda d, q: (
                    f"/{d.slug(2, 5).title()}/dp/{d.code()}/ref=pd_sim_{d.n(9)}/{Dice(q).n(999)}-{Dice(q).n()}"
                ),
            ),
            "product 2": (3, lambda d, q: f"/dp/{d.code()}"),
            "browse": (
                12,
                lambda d, q: (
                    d.among(40, "b", lambda e: f"/{e.slug(1, 3).title()}/b/ref=sa_menu_{e.word()}/")
                    + f"{Dice(q).n(999)}-{Dice(q).n()}?node={d.n()}"
                ),
            ),
            "browse 2": (3, lambda d, q: f"/b/ref=sv_b_{d.n(5)}?node={d.n()}"),
            "reviews": (
                3,
                lambda d, q: f"/{Dice(q).slug(2, 5).title()}/product-reviews/{Dice(q).code()}/ref=cm_{d.n(5)}",
            ),
            "profile": (4, lambda d, q: f"/gp/pdp/profile/{d.code()}/ref=cm_cr_{d.choice(['pdp', 'name'])}"),
            "tag": (5, lambda d, q: f"/tag/{d.among(200)}/ref=tag_dpp_{d.n(3)}"),
            "search": (3, lambda d, q: f"/s/ref=ntt_athr_{d.n(3)}?field-author={d.word()}"),
            "search 2": (1, lambda d, q: f"/s?rh={d.n()}"),
        },
        {"home": "/", "help": "/gp/help/customer/display.html?nodeId=5 /gp/help/customer/display.html?nodeId=8"},
    ),
    "shop with products in their categories": Scheme(
        {
            "product": (12, lambda d, q: f"/{d.among(12)}/{d.n(900)}-{d.slug(2, 5)}.html"),
            "category": (6, lambda d, q: d.among(12, "c", lambda e: f"/{e.n(40)}-{e.slug(1, 2)}")),
            "brand": (1, lambda d, q: d.among(12, "b", lambda e: f"/brand/{e.n(40)}-{e.word()}")),
        },
        {"home": "/", "cart": "/cart?action=show", "page": "/content/1-delivery /content/2-terms /content/4-about"},
    ),
    "news with nested sections": Scheme(
        {
            "story": (16, lambda d, q: f"/{sections(d)}/{d.folders(0, 2)}/{d.slug(4, 9)}-{d.n() + 10**7}.html"),
            "topic": (3, lambda d, q: f"/topics/{d.among(80)}"),
            "writer": (2, lambda d, q: f"/writers/{d.among(30, 'w', lambda e: e.slug(2, 2))}"),
        },
        {"home": "/", "imprint": "/imprint.html"},
    ),
    "news with a word before the number": Scheme(
        {
            "story": (16, lambda d, q: f"/{sections(d)}/{d.folders(0, 2)}/{d.slug(4, 9)}/story/{d.n() + 10**7}.cms"),
            "gallery": (4, lambda d, q: f"/{sections(d)}/{d.folders(0, 1)}/{d.slug(4, 9)}/photos/{d.n() + 10**7}.cms"),
            "topic": (3, lambda d, q: f"/topic/{d.among(80)}"),
        },
        {"home": "/"},
    ),
    "news with dates in some sections": Scheme(
        {
            "story": (14, lambda d, q: f"{d.choice(['', '/' + sections(d)])}/{d.date()}/{d.slug(4, 9)}"),
            "tag": (5, lambda d, q: f"/tag/{d.among(80)}"),
        },
        {"home": "/"},
    ),
    "recipes in courses": Scheme(
        {
            "recipe": (12, lambda d, q: f"/recipes/{d.among(6, 'course')}/{d.slug(1, 4)}"),
            "article": (3, lambda d, q: f"/articles/{d.slug(3, 6)}"),
            "print": (1, lambda d, q: f"/print/{d.n()}"),
        },
        {"home": "/", "recipes": "/recipes"},
    ),
    "tracker with a few projects": Scheme(
        {
            "issue": (8, lambda d, q: f"/issues/{d.n(900)}"),
            "export": (0.5, lambda d, q: f"/issues/{d.n(900)}.pdf"),
            "wiki": (3, lambda d, q: f"/projects/{d.choice(['web', 'tool-kit'])}/wiki/{d.title()}"),
            "topic": (2, lambda d, q: f"/boards/{d.n(3)}/topics/{d.n(200)}"),
        },
        {"home": "/", "projects": "/projects"},
    ),
    "viewer with branches": Scheme(
        {
            "tree": (
                6,
                lambda d, q: f"/{Dice(q).among(3)}/tree/{d.choice(['main', 'v1.2', 'v1.3'])}/{d.folders(0, 3)}",
            ),
            "blob": (6, lambda d, q: f"/{Dice(q).among(3)}/blob/{d.choice(['main', 'v1.2'])}/{d.folders(1, 3)}.py"),
            "commit": (6, lambda d, q: f"/{Dice(q).among(3)}/commit/{d.hash()}"),
        },
        {"home": "/"},
    ),
    "wiki behind a script": Scheme(
        {
            "page": (14, lambda d, q: f"/wiki.php/{d.choice(['', 'howto/', 'dev/', 'dev/api/'])}{d.slug(1, 3, '_')}"),
            "edit": (1, lambda d, q: f"/wiki.php/{q}?do=edit"),
            "search": (3, lambda d, q: f"/wiki.php/start?do=search&q={q}&min={d.n(9)}"),
        },
        {"page": "/wiki.php/start", "index": "/wiki.php/start?do=index"},
    ),
    "shop behind a script": Scheme(
        {
            "product": (10, lambda d, q: f"/index.php/catalog/product/view/id/{d.n(900)}"),
            "category": (4, lambda d, q: f"/index.php/catalog/category/view/id/{d.n(40)}"),
            "brand": (3, lambda d, q: f"/index.php/brands/{d.among(40)}"),
            "post": (3, lambda d, q: f"/index.php/news/{d.slug(3, 6)}"),
        },
        {"home": "/index.php", "cart": "/index.php/checkout/cart"},
    ),
    "forum with dotted numbers": Scheme(
        {
            "thread": (10, lambda d, q: f"/threads/{d.slug(2, 7)}.{d.n()}/" + d.choice(["", "", f"page-{d.n(4)}"])),
            "member": (6, lambda d, q: f"/members/{d.word()}.{d.n(900)}/"),
            "forum": (3, lambda d, q: d.among(12, "f", lambda e: f"/forums/{e.slug(1, 2)}.{e.n(40)}/")),
        },
        {"home": "/", "members": "/members/", "login": "/login/"},
    ),
    "forum with post numbers": Scheme(
        {
            "topic": (12, lambda d, q: f"/t/{d.slug(3, 7)}/{d.n()}" + d.choice(["", f"/{d.n(20)}"])),
            "user": (6, lambda d, q: f"/u/{d.among(200)}"),
            "category": (4, lambda d, q: d.among(12, "c", lambda e: f"/c/{e.folders(1, 2)}/{e.n(40)}")),
        },
        {"home": "/", "latest": "/latest"},
    ),
    "forum with pairs in one parameter": Scheme(
        {
            "topic": (12, lambda d, q: f"/index.php?topic={d.n()}.{d.choice(['0', f'msg{d.n()}'])}"),
            "board": (3, lambda d, q: f"/index.php?board={d.n(12)}.0"),
            "profile": (5, lambda d, q: f"/index.php?action=profile;u={d.n(400)}"),
        },
        {"home": "/index.php", "login": "/index.php?action=login"},
    ),
    "forum with paths in the query": Scheme(
        {
            "topic": (12, lambda d, q: f"/index.php?/topic/{d.n()}-{d.slug()}/"),
            "user": (5, lambda d, q: f"/index.php?/profile/{d.n(400)}-{d.word()}/"),
            "forum": (3, lambda d, q: d.among(12, "f", lambda e: f"/index.php?/forum/{e.n(40)}-{e.word()}/")),
        },
        {"home": "/index.php"},
    ),
    "site with paths in a parameter": Scheme(
        {
            "node": (10, lambda d, q: f"/?q=node/{d.n(900)}"),
            "user": (4, lambda d, q: f"/?q=user/{d.n(40)}"),
            "term": (4, lambda d, q: f"/?q=taxonomy/term/{d.n(40)}"),
            "search": (2, lambda d, q: f"/?q=search/node/{q}&page={d.n(4)}"),
        },
        {"home": "/"},
    ),
    "site with components": Scheme(
        {
            "article": (
                10,
                lambda d, q: f"/index.php?option=com_content&view=article&id={d.n(900)}:{d.slug()}&Itemid=3",
            ),
            "category": (4, lambda d, q: f"/index.php?option=com_content&view=category&id={d.n(20)}&Itemid={d.n(5)}"),
            "search": (2, lambda d, q: f"/index.php?option=com_search&searchword={q}&start={d.n(9)}0"),
        },
        {"home": "/index.php", "login": "/index.php?option=com_users&view=login"},
    ),
    "tracker with scripts": Scheme(
        {
            "bug": (12, lambda d, q: f"/show_bug.cgi?id={d.n()}"),
            "list": (6, lambda d, q: f"/buglist.cgi?quicksearch={q}&order={d.choice(['id', 'status', 'owner'])}"),
            "attachment": (1, lambda d, q: f"/attachment.cgi?id={d.n()}"),
        },
        {"home": "/", "enter": "/enter_bug.cgi", "query": "/query.cgi", "report": "/report.cgi"},
    ),
    "tracker with keys": Scheme(
        {
            "issue": (12, lambda d, q: f"/browse/{d.choice(['WEB', 'CORE', 'DOC'])}-{d.n(900)}"),
            "profile": (4, lambda d, q: f"/secure/ViewProfile.jspa?name={d.among(30)}"),
        },
        {"home": "/", "dashboard": "/secure/Dashboard.jspa"},
    ),
    "mail archive": Scheme(
        {
            "message": (12, lambda d, q: f"/archives/list/{d.among(3)}@lists.example/message/{d.hash(32).upper()}/"),
            "thread": (6, lambda d, q: f"/archives/list/{d.among(3)}@lists.example/thread/{d.hash(32).upper()}/"),
            "user": (4, lambda d, q: f"/archives/users/{d.hash(32)}/"),
        },
        {"home": "/archives/"},
    ),
    "films in languages": Scheme(
        {
            "film": (10, lambda d, q: f"/en/title/tt{d.n() + 10**6}/?ref_=fn_{d.n(20)}"),
            "person": (8, lambda d, q: f"/en/name/nm{d.n() + 10**6}/"),
            "film 2": (2, lambda d, q: f"/{d.choice(['de', 'fr', 'pt-br'])}/title/tt{d.n() + 10**6}/"),
            "credits": (2, lambda d, q: f"/en/title/tt{d.n() + 10**6}/credits"),
        },
        {"home": "/en/"},
    ),
    "catalogue with records": Scheme(
        {
            "record": (10, lambda d, q: f"/Record/{d.choice(['b', 'ocm', ''])}{d.n() + 10**6}"),
            "save": (10, lambda d, q: f"/Record/{d.choice(['b', 'ocm', ''])}{d.n() + 10**6}/Save"),
            "author": (6, lambda d, q: f"/Author/Home?author={d.word()}"),
            "search": (12, lambda d, q: f"/Search/Results?lookfor={q}&filter[]={d.among(20)}"),
        },
        {"home": "/", "advanced": "/Search/Advanced", "history": "/Search/History"},
    ),
    "shop whose filters outnumber its items": Scheme(
        {
            "item": (8, lambda d, q: f"/item/{d.n()}"),
            "list": (20, lambda d, q: f"/catalog?{d.choice(['size', 'brand', 'colour'])}={d.n(50)}&shelf={q}"),
            "list 2": (8, lambda d, q: f"/catalog?{d.choice(['maker', 'year'])}={d.n()}"),
        },
        {"home": "/", "cart": "/cart"},
    ),
    "tracker whose lists outnumber its bugs": Scheme(
        {
            "bug": (8, lambda d, q: f"/bug.cgi?id={d.n()}"),
            "list": (20, lambda d, q: f"/list.cgi?{d.choice(['owner', 'component', 'milestone'])}={d.word()}"),
        },
        {"home": "/", "enter": "/enter.cgi"},
    ),
    "viewer behind one word": Scheme(
        {
            "commit": (10, lambda d, q: f"/code?a=commit&h={d.hash()}"),
            "file": (10, lambda d, q: f"/code?a=blob&f={d.word()}"),
        },
        {"home": "/", "about": "/about"},
    ),
    "small wiki whose searches name the start page": Scheme(
        {
            "page": (4, lambda d, q: f"/wiki.php?id={d.among(6)}&s[]={q}"),
            "page 2": (1, lambda d, q: f"/wiki.php?id={d.word()}"),
            "edit": (1, lambda d, q: f"/wiki.php?id={q}&do=edit"),
            "search": (8, lambda d, q: f"/wiki.php?id=start&do=search&q={q}&min={d.n(9)}"),
        },
        {"page": "/wiki.php?id=start", "index": "/wiki.php?id=start&do=index"},
    ),
    "cars by make, model and year": Scheme(
        {
            "model": (10, lambda d, q: f"/{d.among(30, 'm')}/{d.among(200, 'o')}/20{d.n(11):02}/"),
            "specs": (3, lambda d, q: f"/{Dice(q).among(30, 'm')}/{q}/2010/specs/"),
            "make": (12, lambda d, q: f"/{d.among(30, 'm')}/"),
            "news": (3, lambda d, q: f"/news/{d.slug(4, 7)}.html"),
        },
        {"home": "/"},
    ),
    "shop with categories among its products": Scheme(
        {
            "product": (20, lambda d, q: f"/catalogue/{d.slug(1, 6)}_{d.n(200)}/"),
            "category": (8, lambda d, q: d.among(10, "c", lambda e: f"/catalogue/category/{e.folders(1, 3)}_{e.n(9)}")),
        },
        {"home": "/", "basket": "/basket/"},
    ),
}
