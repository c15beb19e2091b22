"""Words with a settled meaning in URLs. They break ties that the counts leave open."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# What frameworks let one do with any kind of item. Sharing these does not make two kinds alike.
ITEM_VERBS = _words(
    """view show details detail id index list edit update delete add new create feed rss atom search all page
    index.html index.htm index.php"""
)
# Pages that do something. Beside items, they are not one more item.
FUNCTIONS = _words(
    """login logout signin signout signup register search cart basket checkout new add create edit feed rss atom
    account admin settings"""
)
# Entries that the menu of any application may have, as opposed to a shop's departments or a newspaper's sections.
MENU_ENTRIES = FUNCTIONS | _words(
    """about activity archive archives blog bookmarks branches browse browser calendar changelog chat contact dashboard
    docs download downloads explore faq files forum graph help history home imprint index issues log members my news
    preferences prefs privacy profile projects recent report reports roadmap setup sitemap stats support tags terms
    ticket tickets timeline tree users wiki wishlist"""
)
# Each is followed by the name of one item.
ITEM_KINDS = _words(
    """item items product products produkt produit producto prodotto record book article post thread topic recipe
    listing job"""
)
# Each is followed by the name of a list of items.
LIST_KINDS = _words(
    """category categories cat kategorie categorie categoria collection collections tag tags tagged schlagwort brand
    brands marke"""
)
_OTHER_KINDS = _words(
    """label topics thema author authors autor autoren auteur user users member members profile people seller review
    reviews archive archives forum page pages print video videos gallery image images search help"""
)
# Each names a kind of page, so it is not one more section or category beside its siblings.
KINDS = ITEM_KINDS | LIST_KINDS | _OTHER_KINDS
# In a repository viewer, all that follows one of these is a revision and the path of a file.
FILE_VIEWS = _words(
    "tree blob raw file src source browser annotate blame plain log history diff comparison commits entry view_file"
)
