"""Scripts that maintainers run by hand. The server never imports them."""
