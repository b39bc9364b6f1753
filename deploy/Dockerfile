# From the repository's root:  docker build -f deploy/Dockerfile -t zonedrift:0.1.0 .

FROM rust:1.95-trixie AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target,sharing=locked \
    cargo build --release --locked --package zonedrift \
    && cp target/release/zonedrift /zonedrift

FROM debian:trixie-slim AS daemon
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group zonedrift
COPY --from=build /zonedrift /usr/local/bin/
# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
EXPOSE 8080
ENTRYPOINT ["zonedrift"]
CMD ["serve", "--listen=0.0.0.0:8080"]

# The demo runs a Postgres of its own.
FROM daemon AS demo
USER root
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends postgresql \
    && rm -rf /var/lib/apt/lists/*
USER 10001:10001
CMD ["demo", "--listen=0.0.0.0:8080", "--no-auth"]

# The last stage is what a build without --target makes.
FROM daemon
