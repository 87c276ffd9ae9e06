from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin


class KeepTheMethod(MiddlewareMixin):
    """Django answers a missing slash, or plain HTTP, with 301, which clients follow with a GET.

    The list's 200 would then pass for a stored referral. After a 308 they send the same request again.
    """

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code == 301:
            response.status_code = 308
        return response
