# Sourced by the other scripts. Debian's `redis-tools` holds a whole server and, unlike `redis-server`, starts no service.
BUILD_PACKAGES=(g++ cmake ninja-build pkg-config libabsl-dev libcli11-dev libfmt-dev libhwy-dev libisal-dev
  liblua5.1-0-dev liblzf-dev libmariadb-dev libmd-dev libpq-dev libsimdjson-dev libsnappy-dev libsodium-dev libssl-dev
  libuv1-dev libxxhash-dev libzstd-dev zlib1g-dev)
TEST_PACKAGES=(libgtest-dev openssl python3-pytest python3-pytest-xdist python3-redis redis-tools)
CLANG_PACKAGES=(clang-19 libclang-rt-19-dev)
LINT_PACKAGES=(clang-format-19 clang-tidy-19 flake8 mypy)
# Applications and databases that the tests run if they are there.
CLIENT_PACKAGES=(python3-celery python3-django-redis python3-rq postgresql mariadb-server-core mariadb-client-core)
PACKAGING_PACKAGES=(dpkg-dev file)
ARM64_PACKAGES=(crossbuild-essential-arm64 pkgconf:arm64 qemu-user)
BENCH_PACKAGES=(python3 redis-tools time zstd libsnappy1v5)

install_missing() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# build PRESET TARGET...
build() {
  local root preset=$1
  root=$(dirname "${BASH_SOURCE[0]}")/..
  shift
  cmake -S "$root" --preset "$preset" >/dev/null
  cmake --build "$root/build/$preset" --target "$@" >&2
}
