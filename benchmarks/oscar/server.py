"""The Django project. It runs in django-oscar's own environment, and `shop.py` starts it.

python -m benchmarks.oscar.server FOLDER PORT DAY [--login] [DESIGN ...]
"""

import datetime as dt
import random
import sys
from collections import defaultdict
from pathlib import Path

import django
import oscar
from django.conf import settings
from oscar import defaults

from benchmarks.oscar.catalogue import EMAIL, PASSWORD, books

urlpatterns = []


class _NoMigrations(defaultdict):
    """Tables are made from the models, which takes a second, not half a minute."""

    def __contains__(self, _app):
        return True


def members_only(get_response):
    from django.contrib.auth.views import redirect_to_login

    def middleware(request):
        if request.path.startswith("/catalogue/") and not request.user.is_authenticated:
            return redirect_to_login(request.get_full_path())
        return get_response(request)

    return middleware


def configure(folder: Path, designs: list[str], *, login: bool) -> None:
    processors = [
        "django.template.context_processors.request",
        "django.contrib.auth.context_processors.auth",
        "django.contrib.messages.context_processors.messages",
        "oscar.apps.search.context_processors.search_form",
        "oscar.core.context_processors.metadata",
    ]
    templates = {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [Path(__file__).with_name("designs") / design for design in designs],
        "APP_DIRS": True,
        "OPTIONS": {"context_processors": processors},
    }
    middleware = [
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        *([f"{__name__}.members_only"] if login else []),
        "django.contrib.messages.middleware.MessageMiddleware",
        "oscar.apps.basket.middleware.BasketMiddleware",
    ]
    logging = {"version": 1, "handlers": {"log": {"class": "logging.StreamHandler"}}, "root": {"handlers": ["log"]}}
    index = {"ENGINE": "haystack.backends.whoosh_backend.WhooshEngine", "PATH": str(folder / "index")}
    settings.configure(
        **{name: value for name, value in vars(defaults).items() if name.isupper()} | {"OSCAR_PRODUCTS_PER_PAGE": 12},
        ALLOWED_HOSTS=["127.0.0.1"],
        AUTHENTICATION_BACKENDS=["oscar.apps.customer.auth_backends.EmailBackend"],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "shop.sqlite"}},
        HAYSTACK_CONNECTIONS={"default": index},
        INSTALLED_APPS=[*oscar.INSTALLED_APPS, "sorl.thumbnail"],
        LOGGING=logging | {"disable_existing_loggers": False},  # Django's own logs the requests
        LOGIN_REDIRECT_URL="/catalogue/",
        MEDIA_ROOT=folder / "media",
        MEDIA_URL="/media/",
        MIDDLEWARE=middleware,
        MIGRATION_MODULES=_NoMigrations(lambda: None),
        ROOT_URLCONF=__name__,
        SECRET_KEY="a shop on loopback",
        SITE_ID=1,
        STATIC_URL="/static/",
        TEMPLATES=[templates],
    )
    django.setup()


def fill(day: int) -> None:
    from django.contrib.auth.models import User
    from oscar.core.loading import get_model

    def make(model: str, **fields):
        return get_model(*model.split(".")).objects.create(**fields)

    User.objects.create_user("reader", EMAIL, PASSWORD)
    kind, partner, products = make("catalogue.ProductClass", name="Book"), make("partner.Partner", name="Depot"), []
    for book in books(day):
        own = {"title": book.title, "upc": book.upc, "description": book.description}
        products.append(product := make("catalogue.Product", pk=book.number, product_class=kind, **own))
        stock = {"partner_sku": book.upc, "price": book.price, "num_in_stock": book.stock}
        make("partner.StockRecord", product=product, partner=partner, **stock)
        for n, review in enumerate(book.reviews):
            said = {"title": review.title, "body": review.body, "name": review.author, "score": review.score}
            made = make("reviews.ProductReview", pk=10 * book.number + n, product=product, status=1, **said)
            made.date_created = dt.datetime(2025, 1, 1, tzinfo=dt.UTC) + dt.timedelta(hours=11 * made.pk)
            made.save()
    for product in products:  # so that a detail page also shows the names and prices of others
        for other in random.Random(product.pk).sample([one for one in products if one != product], 3):
            make("catalogue.ProductRecommendation", primary=product, recommendation=other)


def main() -> None:
    folder, port, day, *rest = sys.argv[1:]
    folder = Path(folder, f"day-{day}")
    is_new = not folder.exists()
    folder.mkdir(exist_ok=True)
    configure(folder, [word for word in rest if word != "--login"], login="--login" in rest)
    from django.apps import apps
    from django.core.management import call_command
    from django.db import transaction
    from django.urls import include, path

    urlpatterns.append(path("i18n/", include("django.conf.urls.i18n")))
    urlpatterns.append(path("", include(apps.get_app_config("oscar").urls[0])))
    if is_new:
        call_command("migrate", run_syncdb=True, verbosity=0)
        with transaction.atomic():
            fill(int(day))
        call_command("rebuild_index", interactive=False, verbosity=0)
    call_command("runserver", f"127.0.0.1:{port}", use_reloader=False, use_threading=False, skip_checks=True)


if __name__ == "__main__":
    main()
