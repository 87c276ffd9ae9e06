"""A model behind an OpenAI-compatible server."""

import base64
import email.utils
import io
import random
from datetime import UTC, datetime
from time import sleep
from typing import Any

import httpx
from PIL import Image

from extraction.engines import EngineUnavailable
from extraction.engines.generative.prompt import Prompt
from extraction.engines.generative.settings import Limits, ServerAddress
from extraction.errors import SetupError

TRIES = 4
CONNECT_SECONDS = 10
# A longer wait is left to the job's own retries, so that it does not hold up a worker.
LONGEST_WAIT = 60

_BAD_REQUEST = (400, 422)
_ADVICE = {
    401: "Check RAPTOR_SERVED_KEY.",
    403: "Check RAPTOR_SERVED_KEY, and that it may use this model.",
    404: "Check the model's name, and RAPTOR_SERVED_URL, which usually ends in /v1.",
    413: "The pages are larger than it accepts.",
    **dict.fromkeys(_BAD_REQUEST, "Check the model's name, that it can take this input, and its context length."),
}


class ServedModel:
    asks = 2

    def __init__(self, address: ServerAddress, name: str, limits: Limits) -> None:
        self.version = name
        self.destination: str | None = f"{address.url.scheme}://{address.url.netloc.decode()}"
        self._url = address.url.copy_with(path=address.url.path.rstrip("/") + "/chat/completions")
        self._limits = limits
        self._client = httpx.Client(
            headers={"Authorization": f"Bearer {address.key}"} if address.key else {},
            timeout=httpx.Timeout(limits.seconds, connect=CONNECT_SECONDS),
            # Pages meant for this machine must not leave it through a proxy named in the environment.
            trust_env=address.remote,
            follow_redirects=False,
        )

    def reply(self, prompt: Prompt) -> str:
        images = [{"type": "image_url", "image_url": {"url": _data_url(image)}} for image in prompt.images]
        content = [*images, {"type": "text", "text": prompt.text}] if images else prompt.text
        request = {
            "model": self.version,
            "messages": [{"role": "user", "content": content}],
            "temperature": 0,
            "max_tokens": self._limits.tokens,
        }
        shape = {"type": "json_schema", "json_schema": {"name": "referral", "strict": True, "schema": prompt.shape}}
        response = self._post(request | {"response_format": shape})
        if response.status_code in _BAD_REQUEST:
            # Some servers refuse a schema. The prompt says the same, and the reply is checked either way.
            response = self._post(request)
        if not response.is_success:
            # Its own words are left out: servers quote the request in them, and this sentence is logged.
            advice = _ADVICE.get(response.status_code, "Check RAPTOR_SERVED_URL.")
            raise SetupError(f"The model server at {self.destination} answered {response.status_code}. {advice}")
        return _message(response)

    def _post(self, request: dict[str, Any]) -> httpx.Response:
        for attempt in range(1, TRIES + 1):
            wait = 2**attempt * random.uniform(0.25, 0.5)
            try:
                response = self._client.post(self._url, json=request)
            except httpx.ReadTimeout:
                trouble = f"gave no reply in {self._limits.seconds} seconds"
                break
            except httpx.RequestError as error:
                trouble = f"could not be reached ({type(error).__name__})"
            else:
                if response.status_code not in (408, 429) and not response.is_server_error:
                    return response
                trouble = f"answered {response.status_code}"
                wait = max(wait, _retry_after(response))
            if attempt == TRIES or wait > LONGEST_WAIT:
                break
            sleep(wait)
        raise EngineUnavailable(f"The model server at {self.destination} {trouble}.")


def _retry_after(response: httpx.Response) -> float:
    """The header gives either seconds or a date."""
    header = response.headers.get("Retry-After", "").strip()
    try:
        return float(header)
    except ValueError:
        when = email.utils.parsedate_tz(header)
        return email.utils.mktime_tz(when) - datetime.now(UTC).timestamp() if when else 0


def _message(response: httpx.Response) -> str:
    """Empty if the body holds no reply, which leaves every field unanswered."""
    try:
        content = response.json()["choices"][0]["message"]["content"]
    except (ValueError, LookupError, TypeError):
        return ""
    return content if isinstance(content, str) else ""


def _data_url(image: Image.Image) -> str:
    # A photographed page as PNG is past the 5 MB that hosted models take.
    encoded = io.BytesIO()
    image.save(encoded, "JPEG", quality=92)
    return "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode()
