# shellcheck shell=bash
# The install step of the other scripts, which source it. `provide NAME...` makes programs available: from
# the PATH, else by apt, else from conda-forge into target/tools. Where it cannot, it says what to install.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Nothing else may write here: micromamba refuses a folder that it did not make.
tools=$root/target/tools
oldest_postgres=15
oldest_node=20
export PATH="$PATH:$tools/bin:${CARGO_HOME:-${HOME:-}/.cargo}/bin"

say() {
    printf '%s\n' "$*" >&2
}

has() {
    command -v "$1" >/dev/null
}

# Debian and Homebrew keep Postgres off the PATH, and Debian keeps NATS off a plain user's.
is_installed() {
    case $1 in
        postgres) has_postgres ;;
        node) has node && (($(node --print 'parseInt(process.versions.node)') >= oldest_node)) ;;
        python3) has python3 && python3 -c 'import ensurepip, tomllib' 2>/dev/null ;;
        nats-server) has nats-server || has /usr/sbin/nats-server ;;
        firefox) has firefox-esr || has firefox ;;
        nginx | pgbouncer | nft | ip) has "$1" || has "/usr/sbin/$1" ;;
        # The first version, which Debian 12 has, cannot print a file as JSON.
        docker-compose) has docker-compose && [[ $(docker-compose config --help) == *--format* ]] ;;
        *) has "$1" ;;
    esac
}

has_postgres() {
    local program major
    for program in "$(command -v postgres)" "$tools/bin/postgres" /usr/lib/postgresql/*/bin/postgres \
        /usr/pgsql-*/bin/postgres {/opt/homebrew,/usr/local,/home/linuxbrew/.linuxbrew}/opt/postgresql*/bin/postgres; do
        [[ -x $program ]] || continue
        major=$("$program" --version | grep -Eo '[0-9]+' | head -n 1)
        if ((major >= oldest_postgres)); then return 0; fi
    done
    return 1
}

# Prints those of the named programs that are not installed.
lacking() {
    local program
    for program; do
        is_installed "$program" || echo "$program"
    done
}

# Prints the name that a package manager has for a program.
package() {
    case $1:$2 in
        brew:postgres) echo postgresql@17 ;;
        brew:psql) echo libpq ;;
        apt:firefox) echo firefox-esr ;;
        apt:psql) echo postgresql-client ;;
        *:postgres | *:psql) echo postgresql ;;
        apt:promtool) [[ -n $(apt-cache show promtool 2>/dev/null) ]] && echo promtool || echo prometheus ;;
        *:promtool) echo prometheus ;;
        apt:cc | apt:c++) echo build-essential ;;
        *:c++) echo cxx-compiler ;;
        *:cc) echo c-compiler ;;
        conda:ps) echo procps-ng ;;
        *:ps) echo procps ;;
        apt:python3) echo python3-venv ;;
        *:python3) echo python ;;
        conda:llama-server) echo 'llama.cpp=*=cpu*' ;;
        *:llama-server) echo llama.cpp ;;
        *:weed) echo seaweedfs ;;
        conda:helm) echo kubernetes-helm ;;
        *:nft) echo nftables ;;
        *:bwrap) echo bubblewrap ;;
        *:rg) echo ripgrep ;;
        *:ip) echo iproute2 ;;
        *:unshare) echo util-linux ;;
        apt:node | conda:node | conda:npm) echo nodejs ;;
        *) echo "$2" ;;
    esac
}

# Whether this release has the program, in a version that is new enough.
apt_offers() {
    local major
    major=$(LC_ALL=C apt-cache policy "$(package apt "$1")" | sed -n 's/^ *Candidate: \([0-9][0-9]*\).*/\1/p')
    [[ -n $major ]] && [[ $1 != postgres || $major -ge $oldest_postgres ]] &&
        [[ $1 != node || $major -ge $oldest_node ]] && [[ $1 != docker-compose || $major -ge 2 ]]
}

# With no package lists yet, apt knows of nothing, but recent releases have all except these.
apt_may_offer() {
    apt_offers "$1" || { [[ ! $1 =~ ^(buf|grpcurl|weed|helm)$ ]] && ! apt_offers hello; }
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_by_apt() {
    local program packages=() services=()
    has apt-get && { ((EUID == 0)) || has sudo; } || return 0

    say "Looking for $* among this system's packages."
    as_root apt-get update -qq >&2 || say "The package lists were not updated."
    for program; do
        apt_offers "$program" || continue
        packages+=("$(package apt "$program")")

        # A service that was here before is its owner's, and is left alone.
        if [[ $program == nats-server ]]; then services+=(nats-server); fi
        if [[ $program == postgres && ! -e /etc/init.d/postgresql ]]; then services+=(postgresql); fi
        if [[ ${packages[*]: -1} =~ ^(nginx|pgbouncer|prometheus)$ && ! -e /etc/init.d/${BASH_REMATCH[0]} ]]; then
            services+=("${BASH_REMATCH[0]}")
        fi
    done
    ((${#packages[@]} > 0)) || return 0

    say "Installing ${packages[*]} with apt-get."
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}" >&2 ||
        return 0
    for program in "${services[@]}"; do
        turn_off "$program"
    done
}

# Debian starts what it installs, but Turnlog runs private copies.
turn_off() {
    say "Turning off the system-wide $1 service that came with the package: Turnlog does not use it."
    if [[ -d /run/systemd/system ]]; then
        as_root systemctl disable --now "$1" >&2 || true
    elif [[ -x /etc/init.d/$1 ]]; then
        as_root "/etc/init.d/$1" stop >&2 || true
    fi
}

install_by_conda() {
    local program action
    has micromamba || return 0

    for program; do
        action=create
        if [[ -d $tools/conda-meta ]]; then action=install; fi

        say "Installing $(package conda "$program") from conda-forge into $tools."
        micromamba "$action" --yes --quiet --prefix "$tools" --override-channels --channel conda-forge \
            "$(package conda "$program")" >&2 || say "It could not be installed from there."
    done
}

advise() {
    local program
    say "Not installed: $*."

    for program; do
        if has apt-get && apt_may_offer "$program"; then
            say "  sudo apt-get update && sudo apt-get install -y $(package apt "$program")"
            say "  Without root, put $program on the PATH instead."
        elif [[ $program =~ ^c(c|\+\+)$ && $OSTYPE == darwin* ]]; then
            say "  xcode-select --install"
        elif has brew; then
            say "  brew install $(package brew "$program")"
        elif [[ $program == postgres ]]; then
            say "  Put Postgres $oldest_postgres or later on the PATH, or install micromamba and run this again."
        elif [[ $program == nats-server ]]; then
            say "  Put nats-server on the PATH. It is one file in its makers' releases."
        else
            say "  Put $program on the PATH, or install micromamba and run this again."
        fi
    done
}

provide() {
    local step missing
    for step in install_by_apt install_by_conda advise; do
        missing=$(lacking "$@")
        [[ -n $missing ]] || return 0
        # shellcheck disable=SC2086 # Each word is a program.
        "$step" $missing
    done
    return 1
}

# The sandbox exists only on Linux.
provide_sandbox() {
    [[ $OSTYPE == linux* ]] && provide bwrap
}

# Rotel is an OTLP receiver. Its makers publish it as a Python package, and it needs that Python's shared library.
provide_rotel() {
    local version=0.0.1a15
    local folder=$root/target/rotel-$version
    export TURNLOG_ROTEL=$folder/packages/rotel/rotel-agent TURNLOG_ROTEL_LIBRARIES

    if [[ ! -x $TURNLOG_ROTEL ]]; then
        provide python3
        python3 -m venv "$folder"
        "$folder/bin/python" -m pip install --quiet --disable-pip-version-check --no-deps --only-binary :all: \
            --target "$folder/packages" "rotel==$version" >&2
    fi
    TURNLOG_ROTEL_LIBRARIES=$("$folder/bin/python" -c 'import sysconfig; print(sysconfig.get_config_var("LIBDIR"))')
    LD_LIBRARY_PATH=$TURNLOG_ROTEL_LIBRARIES "$TURNLOG_ROTEL" --help &>/dev/null || install_by_apt libpython3-dev
}

# Builds the program in the profile $cargo_profile, or else for debugging, and prints its path.
build_turnlog() {
    cd "$root" || return
    say "Building Turnlog. The first time takes a few minutes."
    cargo build --locked --package turnlog --profile "${cargo_profile:-dev}" --message-format=json-render-diagnostics |
        sed -n 's|.*"executable":"\([^"]*/turnlog\)".*|\1|p'
}

if ! has cargo; then
    say "Rust is not installed. Install it with rustup, and run this again."
    exit 1
fi
