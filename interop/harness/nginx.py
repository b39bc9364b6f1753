"""A real nginx that ends TLS, with the defaults that an ingress has."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import loopback, process, tls

CONFIG = """
daemon off;
master_process off;
pid {folder}/nginx.pid;
events {{}}
http {{
    access_log off;
    {temporary_paths}
    server {{
        listen {host}:{port} ssl;
        ssl_certificate {certificate.path};
        ssl_certificate_key {certificate.key};
        location / {{
            proxy_pass {upstream};
            proxy_set_header X-Forwarded-Proto $scheme;
        }}
    }}
}}
"""


@contextmanager
def ending_tls(upstream: str, folder: Path, env: process.Env) -> Iterator[str]:
    """Yields its URL. Like nginx by default, it replaces `Host` with the upstream's."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin") or "nginx"
    port, config = loopback.free_port(), folder / "nginx.conf"
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    config.write_text(
        CONFIG.format(
            folder=folder,
            host=loopback.HOST,
            port=port,
            upstream=upstream,
            certificate=tls.certificate(folder),
            temporary_paths=" ".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds),
        )
    )
    command: process.Command = [program, "-c", config, "-e", "stderr"]
    with process.server(command, env, port, folder / "nginx.log"):
        yield f"https://{loopback.HOST}:{port}"
