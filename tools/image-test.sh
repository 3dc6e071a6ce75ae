#!/usr/bin/env bash
# Builds the Dockerfile with buildah, and has a review answered from inside the image. Run it as root.
# Without BASE_IMAGE, a Debian base is made with debootstrap, so no registry is needed.
set -euo pipefail
cd "$(dirname "$0")/.."

for program in buildah curl $([ -n "${BASE_IMAGE:-}" ] || echo debootstrap); do
    command -v "$program" >/dev/null || { echo "$program is missing: apt-get install $program" >&2; exit 1; }
done

port=${PORT:-19443}
work=$(mktemp -d)
clean_up() {
    [ ! -s "$work/certs/pid" ] || kill "$(cat "$work/certs/pid")" 2>/dev/null || true
    wait
    rm -rf "$work"
}
trap clean_up EXIT
export BUILDAH_ISOLATION=chroot
buildah() { command buildah --root "$work/storage" --runroot "$work/run" --storage-driver vfs "$@"; }

if [ -z "${BASE_IMAGE:-}" ]; then
    debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates bookworm "$work/base" >"$work/log" ||
        { tail "$work/log" >&2; exit 1; }
    # Behind a proxy, pip must trust what this machine trusts.
    cp /etc/ssl/certs/ca-certificates.crt "$work/base/etc/ssl/certs/"
    base=$(buildah from scratch)
    buildah add --quiet "$base" "$work/base" /
    buildah config --env PIP_CERT=/etc/ssl/certs/ca-certificates.crt "$base"
    BASE_IMAGE=localhost/gatehouse-base
    buildah commit --quiet --rm "$base" "$BASE_IMAGE"
fi

buildah build --quiet --build-arg "BASE_IMAGE=$BASE_IMAGE" --tag localhost/gatehouse .
container=$(buildah from localhost/gatehouse)
rootfs=$(buildah mount "$container")

# buildah cannot mount the root read-only, so nothing in it is left writable for the image's user.
find "$rootfs" -xdev -type d -perm -o+w -exec chmod o-w {} +
chmod 755 "$work"
install -d -o 65532 "$work/certs"
cp -r examples/cluster "$work/facts"
chmod -R a+rX "$work/facts"
buildah run --volume "$work/certs:/certs" --volume "$work/facts:/facts:ro" "$container" -- sh -c \
    "echo \$\$ >/certs/pid && exec gatehouse serve --facts /facts --cert-dir /certs --port $port --metrics-addr 127.0.0.1:$((port + 1))" &

curl --silent --fail --output /dev/null --retry 60 --retry-delay 1 --retry-all-errors "http://127.0.0.1:$((port + 1))/readyz"
user=$(stat --format %u "/proc/$(cat "$work/certs/pid")")
answer=$(curl --silent --fail --cacert "$work/certs/ca.crt" "https://127.0.0.1:$port/mutate" --data @examples/reviews/topic.json)
echo "$answer"
[ "$user" = 65532 ] || { echo "the server runs as user $user" >&2; exit 1; }
grep -q '"allowed":true.*acme-shop-prod' <<<"$answer" || { echo "the review got no default" >&2; exit 1; }
echo "The image answered a review as user $user."
