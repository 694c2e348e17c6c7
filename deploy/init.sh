#!/usr/bin/env bash
# Makes what docker-compose.yml has no default for: the secrets in .env, and a certificate for the edge.
# Arguments are the names or IP addresses that clients will use, besides localhost. What exists is kept.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 077

secrets=(TURNLOG_ADMIN_KEY TURNLOG_SECRET_KEY POSTGRES_PASSWORD DATABASE_PASSWORD MONITOR_PASSWORD NATS_PASSWORD
    GRAFANA_PASSWORD GRAFANA_SECRET_KEY)

names=DNS:localhost,IP:127.0.0.1
for name; do
    if [[ $name =~ ^[0-9.]+$ || $name =~ ^[0-9a-fA-F]*:[0-9a-fA-F:]+$ ]]; then
        names+=,IP:$name
    elif [[ $name =~ ^[A-Za-z0-9*][A-Za-z0-9.-]*$ ]]; then
        names+=,DNS:$name
    else
        echo "'$name' is not a host name or an IP address. Usage: deploy/init.sh [NAME...]" >&2
        exit 2
    fi
done

make_secrets() {
    local name value
    touch .env
    if [[ -n $(tail -c 1 .env) ]]; then echo >>.env; fi

    for name in "${secrets[@]}"; do
        grep -q "^$name=" .env && continue
        value=$(openssl rand -hex 32)
        echo "$name=$value" >>.env
    done
}

# The authority's key is thrown away, so whoever trusts ca.crt trusts this one certificate and no other.
make_certificate() (
    mkdir -p deploy/tls
    cd deploy/tls
    trap 'rm -f ca.key ca.srl edge.csr' EXIT

    key=(-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes)
    openssl req -x509 "${key[@]}" -days 825 -subj '/CN=Turnlog authority' -addext keyUsage=critical,keyCertSign \
        -keyout ca.key -out ca.crt
    openssl req -new "${key[@]}" -subj /CN=Turnlog -keyout edge.key -out edge.csr
    openssl x509 -req -sha256 -days 825 -in edge.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out edge.crt \
        -extfile <(printf '%s\n' "subjectAltName=$names" extendedKeyUsage=serverAuth)

    # The edge runs as a user of its own, who must read these. On this machine, the closed folder guards them.
    chmod 644 ca.crt edge.crt edge.key
)

make_secrets
echo "The secrets are in .env. Keep a copy: without TURNLOG_SECRET_KEY, tenants' secrets cannot be read."

if [[ -e deploy/tls/edge.crt ]]; then
    echo "Kept the certificate in deploy/tls. Remove that folder to have a new one made."
else
    make_certificate
    echo "Made a certificate for $names. Clients must trust deploy/tls/ca.crt."
fi
