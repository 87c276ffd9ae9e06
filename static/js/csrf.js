// Read at the time of sending, because signing in again in another tab replaces the token.
export function csrfHeader() {
  return { "X-CSRFToken": document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? "" };
}
