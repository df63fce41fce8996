# What the set-up scripts share: installing Debian packages, and counting cores.

build_packages=(build-essential meson ninja-build pkg-config libstarpu-dev libhwloc-dev
    libblis-serial-dev libopenmpi-dev openmpi-bin zlib1g-dev libjansson-dev
    libyajl-dev libcsv-dev libpopt-dev)
test_packages=(gfortran groff-base locales time
    libcmocka-dev libgmp-dev libblas-test liblapack-test scalapack-mpi-test
    libblas-dev liblapack-dev libscalapack-openmpi-dev python3-numpy python3-scipy
    libblas64-3 liblapack64-3 libscalapack-mpich2.2
    chromium chromium-driver python3-selenium)

is_installed() {
    dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

# Installs those of the named packages that are missing, and uses the network only if one is.
install_missing() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This system has no Debian packages. Going on as if it had these: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "Packages are missing, and there is no sudo. Run this as root:" >&2
            echo "    apt-get update && apt-get install ${missing[*]}" >&2
            return 1
        fi
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq >&2 </dev/null || return
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --yes --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# The machine's physical cores, whatever share of them this process has.
machine_cores() {
    lscpu --parse=socket,core | grep -v '^#' | sort -u | wc -l
}
