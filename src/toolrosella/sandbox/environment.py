"""The environment variables of foreign code: made afresh, so that none of our secrets is among them."""

import os
import sys

from toolrosella.sandbox.confinement import PROXY_ADDRESS, Confinement, Proxy

SYSTEM_PATH = ("/opt/homebrew/bin:" if sys.platform == "darwin" else "") + "/usr/local/bin:/usr/bin:/bin"
CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO")
_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
# A cluster's scheduler sets these to keep a job within its share.
_ALLOTMENT_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "CUDA_VISIBLE_DEVICES")


def environment(confinement: Confinement, temporary: str) -> dict[str, str]:
    inherited = ["TZ", *_ALLOTMENT_VARIABLES, *confinement.secrets]
    if confinement.network:
        inherited += [*CERTIFICATE_VARIABLES, *_PROXY_VARIABLES, *map(str.lower, _PROXY_VARIABLES)]
    return {
        "PATH": SYSTEM_PATH,
        "HOME": str(confinement.home or temporary),
        "TMPDIR": temporary,
        **(
            {} if temporary == "/tmp" else {"JAVA_TOOL_OPTIONS": f'-Djava.io.tmpdir="{temporary}"'}
        ),  # it ignores TMPDIR
        "USER": "toolrosella",
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",  # git gives up on a file that it can see and not read
        "PYTHONHASHSEED": "0",
        "PYTHONNOUSERSITE": "1",  # HOME lasts, and code left there must not join the environment
        **{name: os.environ[name] for name in inherited if name in os.environ},
        **confinement.env,
        **(_through(confinement.proxy) if confinement.proxy else {}),
    }


def _through(proxy: Proxy) -> dict[str, str]:
    address = "http://{}:{}".format(*PROXY_ADDRESS)
    found = {"HTTP_PROXY": address, "HTTPS_PROXY": address}
    found["NO_PROXY"] = "" if proxy.takes_loopback else "localhost,127.0.0.1,::1"
    found |= {name.lower(): value for name, value in found.items()}
    found |= {name: str(proxy.certificate) for name in CERTIFICATE_VARIABLES if name != "SSL_CERT_DIR"}
    return found | {"HF_HUB_DISABLE_XET": "1"}  # its addresses differ each time, so nothing could be kept by them
