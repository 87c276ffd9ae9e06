from typing import Any

from rest_framework.request import Request
from rest_framework.views import APIView


class FixedFormatView(APIView):
    """Its reply has one format, which is not plain JSON. A client that asks for that format must not be refused."""

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)
