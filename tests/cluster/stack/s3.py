"""SeaweedFS as an S3 server, and the settings that keep its clients from looking anywhere else."""

import json
import os
from contextlib import suppress
from pathlib import Path

from pyarrow import fs

from tests.cluster.stack import places
from tests.cluster.stack.places import CACHE, HOST, RUNNING
from tests.cluster.stack.processes import is_open, launch, wait_for

ENDPOINT = f"http://{HOST}:{places.S3_PORT}"
REGION = "us-east-1"
BUCKET, PRIVATE_BUCKET = "sales", "private"

# An access key is its owner's name. The analyst is every client's default.
RIGHTS = {
    "admin": ["Admin", "Read", "Write", "List"],
    "analyst": [f"{action}:{BUCKET}" for action in ("Read", "Write", "List")],
    "owner": [f"{action}:{PRIVATE_BUCKET}" for action in ("Read", "List")],
    "team": [f"{action}:{BUCKET}/team/*" for action in ("Read", "Write", "List")],
}


def secret_of(user):
    return f"made-up-secret-of-{user}"


def variables(user="analyst"):
    """For AWS's libraries: these keys, and no search for others in files or on an instance."""
    return {
        "AWS_ACCESS_KEY_ID": user,
        "AWS_SECRET_ACCESS_KEY": secret_of(user),
        "AWS_ENDPOINT_URL": ENDPOINT,
        "AWS_REGION": REGION,
        "AWS_DEFAULT_REGION": REGION,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }


def s3a_keys(user):
    return {"fs.s3a.access.key": user, "fs.s3a.secret.key": secret_of(user)}


def s3a_settings(user="analyst"):
    return {
        "fs.s3a.endpoint": ENDPOINT,
        "fs.s3a.endpoint.region": REGION,
        "fs.s3a.path.style.access": "true",
        "fs.s3a.connection.ssl.enabled": "false",
        "fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        **s3a_keys(user),
    }


def arrow_url(path):
    """Without an endpoint and a region, pyarrow would ask Amazon where the bucket is."""
    return f"s3://{path}?endpoint_override={HOST}:{places.S3_PORT}&scheme=http&region={REGION}"


def as_user(user):
    return fs.S3FileSystem(
        access_key=user,
        secret_key=secret_of(user),
        region=REGION,
        endpoint_override=ENDPOINT,
        allow_bucket_creation=user == "admin",
    )


def start():
    folder = RUNNING.resolve() / "s3"
    folder.mkdir()
    identities = [
        {"name": user, "credentials": [{"accessKey": user, "secretKey": secret_of(user)}], "actions": actions}
        for user, actions in RIGHTS.items()
    ]
    (folder / "users.json").write_text(json.dumps({"identities": identities}))
    flags = {
        "dir": folder,
        "ip": HOST,
        "ip.bind": HOST,
        "master.telemetry": "false",
        "master.port": places.S3_MASTER_PORT,
        "master.volumeSizeLimitMB": 256,
        "volume.port": places.S3_VOLUME_PORT,
        "volume.max": 64,
        "filer.port": places.S3_FILER_PORT,
        "filer.localSocket": folder / "filer.sock",
        "s3": "true",
        "s3.port": places.S3_PORT,
        "s3.port.iceberg": 0,
        "s3.localSocket": folder / "s3.sock",
        "s3.config": folder / "users.json",
    }
    weed = CACHE / "seaweedfs" / "bin" / "weed"
    # It sometimes spins on a core from its start, which would double the time of the tests.
    server = launch(
        "seaweedfs", ["nice", "-n10", weed, "server", *(f"-{name}={value}" for name, value in flags.items())]
    )
    with suppress(OSError):  # where Linux shares the cores by session, this is the priority that counts
        Path(f"/proc/{server.pid}/autogroup").write_text("10")


def wait():
    os.environ.update(variables())
    wait_for("seaweedfs", lambda: is_open(places.S3_PORT))
    for bucket in (BUCKET, PRIVATE_BUCKET):
        as_user("admin").create_dir(bucket)
