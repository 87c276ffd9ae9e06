from django import template

from raptor_review.review.bundles import bundle_at

register = template.Library()


@register.simple_tag
def bundle(name: str) -> str:
    """An address that changes whenever the content does."""
    path = f"/bundles/{name}"
    return f"{path}?v={bundle_at(path).version}"
