from bs4 import BeautifulSoup


def soup(response):
    return BeautifulSoup(response.content, "html.parser")


def text(response, selector="body"):
    """What a reader sees."""
    return " ".join(" ".join(part.get_text() for part in soup(response).select(selector)).split())
