# Fetches Debian packages of any suite and architecture from the system's mirror, with an apt state
# of its own, so that the system's is left alone and root is not needed.

# shellcheck disable=SC2034  # for the scripts that source this
corpus=${XR_CORPUS:-${XDG_CACHE_HOME:-$HOME/.cache}/xresolve-corpus}

die() { echo "${0##*/}: $*" >&2; exit 2; }

# private_apt FOLDER ARCH SUITE...: sets the array `apt` to the options that make apt-get and
# apt-cache use those suites. ARCH may be `source`.
private_apt() {
    local state=$1 arch=$2 kind=deb mirror suite
    shift 2
    # shellcheck disable=SC2016  # $(REPO_URI) is apt's own placeholder
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
    [[ $mirror ]] || die "apt knows no Debian mirror; run 'apt-get update' first"
    [[ $arch == source ]] && kind=deb-src arch=$(dpkg --print-architecture)

    mkdir -p "$state"/{lists,cache/archives}/partial
    for suite in "$@"; do
        echo "$kind [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
            "${mirror%/}$([[ $suite == *-security ]] && echo -security) $suite main"
    done >"$state/sources.list"
    apt=(-o Dir::State::lists="$state/lists" -o Dir::Cache="$state/cache" -o Dir::State::status=/dev/null
         -o Dir::Etc::sourcelist="$state/sources.list" -o Dir::Etc::sourceparts=/dev/null
         -o APT::Architecture="$arch" -o APT::Architectures="$arch" -o APT::Sandbox::User=root)
    flock "$state" apt-get "${apt[@]}" -qq update >&2 # apt fails on its own lock, where this waits
}

# unpack_packages ROOT ARCH 'SUITE...' PACKAGE...: unpacks the packages and all that they need,
# from the last suite where it has them.
unpack_packages() {
    local root=$1 arch=$2 suites deb
    read -ra suites <<<"$3"
    shift 3
    private_apt "$root/.apt" "$arch" "${suites[@]}"
    apt-get "${apt[@]}" -qq install -y --download-only --no-install-recommends -t "${suites[-1]}" "$@" >&2
    for deb in "$root"/.apt/cache/archives/*.deb; do dpkg-deb -x "$deb" "$root"; done
    rm -rf "$root/.apt"
}

# unpack_source FOLDER NAME: unpacks the upstream source of a Debian 12 package as FOLDER/NAME.
unpack_source() {
    private_apt "$1/.apt" source bookworm
    (cd "$1/.apt" && apt-get "${apt[@]}" -qq source --download-only "$2" >&2)
    mkdir -p "$1/$2"
    tar -xf "$1/.apt/$2"_*.orig.tar.*[!c] -C "$1/$2" --strip-components=1 # not the .asc beside it
}
