import subprocess


def make_certificate(folder, name, *options):
    """The paths of a certificate and of its key. It is self-signed unless `options` name an authority."""
    paths = folder / f"{name}.pem", folder / f"{name}.key"
    request = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} -days 2"
    subprocess.run([*request.split(), *options, "-out", paths[0], "-keyout", paths[1]], check=True, capture_output=True)
    return paths


def signed_by(authority, names):
    """Options for `make_certificate`. `names` is such as IP:127.0.0.1."""
    extensions = ("-addext", f"subjectAltName={names}", "-addext", "basicConstraints=CA:FALSE")
    return "-CA", authority[0], "-CAkey", authority[1], *extensions
