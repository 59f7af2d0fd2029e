"""Files that hold secrets, told by their names and, for keys, by a look inside."""

import contextlib
import re
from pathlib import Path

_BY_NAME = re.compile(
    r"\.env([._-].+)?|.+\.env|\.dev\.vars|id_(rsa|dsa|ecdsa|ed25519)|\.netrc|\.pypirc|\.pgpass|\.htpasswd"
    r"|\.git-credentials|\.?(secrets?|credentials)(\.(json|ya?ml|toml|ini|env))?|master\.key"
    r"|.+\.(p12|pfx|jks|keystore|tfvars|tfstate)"
)
_BY_CONTENT = re.compile(r".+\.(pem|key)|\.npmrc|.*(service.?account|client_secret).*\.json")
_SECRET_CONTENT = re.compile(rb'PRIVATE KEY-----|_authToken=(?!\$)|"client_secret"')
_MEANT_TO_BE_SHARED = re.compile(
    r"[._-](example|sample|template|dist|defaults?|schema|test|ci)\b|(^|/)(tests?|testdata|fixtures?|locales?)/"
)


def is_secret(top: Path, path: str) -> bool:
    name = path.rpartition("/")[2]
    if _MEANT_TO_BE_SHARED.search(path):
        return False
    if _BY_CONTENT.fullmatch(name):
        with contextlib.suppress(OSError), (top / path).open("rb") as file:
            if _SECRET_CONTENT.search(file.read(1 << 16)):
                return True
    return bool(_BY_NAME.fullmatch(name))
