"""Sends one notification through Apprise. It is run as a script, with the URLs on standard input."""

import json
import sys

if __name__ == "__main__":
    import apprise

    letter, sender = json.load(sys.stdin), apprise.Apprise()
    understood = all([sender.add(url) for url in letter["urls"]])  # noqa: C419 (every URL is to be added)
    sent = sender.notify(title=letter["title"], body=letter["body"], body_format=apprise.NotifyFormat.TEXT)
    if not understood:
        sys.exit("A URL is not valid.")
    if not sent:
        sys.exit("Apprise could not deliver it.")
