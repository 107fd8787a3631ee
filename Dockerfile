FROM debian:12-slim AS build
WORKDIR /sardine
# The compiler and the libraries have a layer of their own, so that a change to the source does not fetch them again.
COPY scripts/packages.sh scripts/
RUN bash -ec 'source scripts/packages.sh; install_missing "${BUILD_PACKAGES[@]}" "${PACKAGING_PACKAGES[@]}"'
COPY . .
RUN scripts/package

FROM debian:12-slim
COPY --from=build /sardine/build/release/sardine_*.deb /tmp/
# The user's ids are fixed, so that a volume stays writable from one image to the next. The .deb names the libraries
# that it needs, and redis-tools has the redis-cli that the health check uses.
RUN groupadd --system --gid 999 sardine \
 && useradd --system --uid 999 --gid sardine --home-dir /data --shell /usr/sbin/nologin sardine \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /tmp/sardine_*.deb redis-tools \
 && apt-get clean \
 && rm -rf /tmp/sardine_*.deb /var/lib/apt/lists/* \
 && install -d -o sardine -g sardine /data /etc/sardine
COPY --chown=999:999 packaging/container/sardine.conf /etc/sardine/
COPY packaging/container/sardine-entrypoint packaging/container/sardine-health /usr/local/bin/

USER 999:999
WORKDIR /data
VOLUME /data
EXPOSE 6379
# Loading takes as long as the data needs. The first check that passes ends the start period.
HEALTHCHECK --interval=10s --timeout=5s --start-period=1h CMD ["sardine-health"]
ENTRYPOINT ["sardine-entrypoint"]
