# One image for all four services and the command line: `docker run IMAGE serve ingest`.

FROM rust:1.95.0-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --release --locked --package turnlog \
    && cp target/release/turnlog /usr/local/bin/turnlog

FROM debian:bookworm-slim

# bubblewrap makes the agent-runner's sandbox, and curl makes the health checks. A sandboxed command sees this
# image's /usr, so an image that is built on this one can give agents more programs.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /var/lib/turnlog --shell /usr/sbin/nologin turnlog \
    && install --directory --owner turnlog --group turnlog /var/lib/turnlog /var/lib/turnlog/workspaces

COPY --from=build /usr/local/bin/turnlog /usr/local/bin/turnlog

# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /var/lib/turnlog
ENTRYPOINT ["turnlog"]
CMD ["--help"]
